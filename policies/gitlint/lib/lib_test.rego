package gitlint.lib_test

import data.gitlint.lib

test_named if {
	lib.named({"kind": "Job", "namespace": "team", "name": "sync"}) == "Job team/sync"
	lib.named({"kind": "Namespace", "namespace": "", "name": "team"}) == "Namespace team"
}

test_listed if {
	lib.listed([]) == ""
	lib.listed(["a"]) == "a"
	lib.listed({"b", "a"}) == "a and b"
	lib.listed(["c", "a", "b"]) == "c, a and b"
}

test_unknown if {
	lib.unknown("https://gitlint-unknown/path")
	not lib.unknown("known")
	not lib.unknown(1)
}

test_amount_text if {
	lib.amount_text({"text": "1Gi"}) == "1Gi"
	lib.amount_text({"text": "1Gi", "limit_range": "sizes"}) == "1Gi (the default of LimitRange sizes)"
}
