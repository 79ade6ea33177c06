package gitlint.rules.admission["quota-exceeded_test"]

import data.gitlint.rules.admission["quota-exceeded"] as rule

test_one_pod_is_too_large if {
	_found(11, [_user("web", 11, 1)], {}) == {["web", ["limit"], "error"]}
}

test_replicas_are_too_many if {
	_found(12, [_user("web", 6, 2)], {}) == {["web", ["spec", "replicas"], "error"]}
}

test_total_points_at_the_quota if {
	_found(11, [_user("web", 6, 1), _user("db", 5, 1)], {}) == {["quota", ["spec", "hard", "cpu"], "error"]}
}

test_total_points_into_git if {
	_found(11, [_user("web", 6, 1), _user("db", 5, 1)], {"external": true}) == {["web", ["limit"], "error"]}
}

test_rollout_only_warns if {
	user := object.union(_user("web", 5, 2), {"extra": "rollout", "peak": _amount(15)})

	_found(10, [user], {}) == {["web", ["spec", "replicas"], "warning"]}
}

test_hook_that_never_fits[events] if {
	some events, severity in {"pre-delete,pre-upgrade": "error", "pre-delete,test": "warning"}
	user := object.union(_user("hook", 11, 0), {"extra": "hook", "peak": _amount(11), "hooks": split(events, ",")})

	_found(0, [user], {}) == {["hook", ["limit"], severity]}
}

test_silent_on_an_exact_fit if {
	_found(10, [_user("web", 10, 1)], {}) == set()
	_found(5, [object.union(_user("web", 5, 1), {"extra": "rollout", "peak": _amount(10)})], {}) == set()
}

_amount(value) := {"value": value, "text": $"{value}"}

_user(id, each, pods) := {
	"object": id, "path": ["limit"], "unit": "pod", "hooks": [],
	"each": _amount(each), "count": pods, "total": _amount(each * pods),
}

_found(steady, users, quota) := found if {
	usage := {"key": "cpu", "hard": _amount(10), "steady": _amount(steady), "users": users}
	quotas := [object.union({"object": "quota", "name": "q", "usage": [usage]}, quota)]
	findings := rule.findings with input.internal.limits.quotas as quotas
	found := {[f.object, f.path, object.get(f, "severity", "error")] | some f in findings}
}
