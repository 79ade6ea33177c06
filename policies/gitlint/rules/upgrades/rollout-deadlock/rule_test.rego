package gitlint.rules.upgrades["rollout-deadlock_test"]

import data.gitlint.rules.upgrades["rollout-deadlock"] as rule

test_a_claim_for_one_node_assumes_several_nodes if {
	[count(finding.assumes) | some finding in _findings("node", {})] == [1]
}

test_a_claim_for_one_pod_blocks_on_any_node if {
	[count(finding.assumes) | some finding in _findings("pod", {"one_node": true})] == [0]
}

test_silent_for_a_shared_claim if _findings("", {}) == set()

test_silent_on_one_node if _findings("node", {"one_node": true}) == set()

test_silent_where_the_old_pod_stops_first if _findings("pod", {"must_surge": false}) == set()

_findings(exclusive, rollout) := found if {
	found := rule.findings with input as {
		"objects": {"web": {"kind": "Deployment"}, "data": {"kind": "Claim", "namespace": "a", "name": "data"}},
		"internal": {"workloads": {
			"claims": [{"object": "data", "exclusive": exclusive, "mounts": [{"object": "web", "path": []}]}],
			"rollouts": {"web": object.union({"must_surge": true, "one_node": false}, rollout)},
		}},
	}
}
