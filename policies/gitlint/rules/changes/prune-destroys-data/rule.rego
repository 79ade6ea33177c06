# METADATA
# title: Flux will delete an object that holds data
# description: A claim, database, Namespace or CRD leaves an owner that prunes, and its data goes with it.
# entrypoint: true
# custom:
#   severity: error
#   options:
#     kinds:
#       - PersistentVolumeClaim
#       - Namespace
#       - CustomResourceDefinition
#       - Cluster.postgresql.cnpg.io
#       - PostgresCluster.postgres-operator.crunchydata.com
#       - postgresql.acid.zalan.do
#       - MariaDB.k8s.mariadb.com
#       - InnoDBCluster.mysql.oracle.com
#       - PerconaXtraDBCluster.pxc.percona.com
#       - PerconaServerMongoDB.psmdb.percona.com
#       - PerconaPGCluster.pgv2.percona.com
#       - MongoDBCommunity.mongodbcommunity.mongodb.com
#       - Elasticsearch.elasticsearch.k8s.elastic.co
#       - OpenSearchCluster.opensearch.opster.io
#       - ClickHouseInstallation.clickhouse.altinity.com
#       - Kafka.kafka.strimzi.io
#       - RabbitmqCluster.rabbitmq.com
#       - CephCluster.ceph.rook.io
#   needs: [changes, base]
package gitlint.rules.changes["prune-destroys-data"]

import data.gitlint.lib

findings contains finding if {
	some deletion in _deletions
	not _told_with_its_namespace(deletion)

	harm := _harm(deletion)

	finding := {
		"object": deletion.object,
		"base": true,
		"at": deletion.at,
		"severity": harm.severity,
		"message": $"{_why(deletion)}, so Flux deletes {lib.named(deletion)}{harm.text}{_race(deletion)}",
		"help": $"to keep it, first merge the annotation {_guards[deletion.owner.kind]} by itself",
		"related": [_place(content) | some content in deletion.holder.contents; _holds_data(content)],
		"cause": _cause(deletion),
		"assumes": _assumes(deletion),
	}
}

_deletions contains deletion if {
	some deletion in input.internal.changes.deletions
	_counts(deletion)
}

_counts(deletion) if _is_listed(deletion)

_counts(deletion) if deletion.deletes_claims

_counts(deletion) if _is_root(deletion)

_kinds := input.options["prune-destroys-data"].kinds

_is_listed(stored) if stored.kind in _kinds

_is_listed(stored) if stored.group_kind in _kinds

# A bootstrapped root applies itself, and so prunes itself too.
_is_root(deletion) if deletion.object == deletion.owner.key

_namespaces[deletion.name] contains deletion if {
	some deletion in _deletions
	deletion.kind == "Namespace"
}

# The finding about a Namespace names the data in it, unless that would go even if the Namespace stayed.
_told_with_its_namespace(deletion) if {
	not _is_root(deletion)

	some namespace in _namespaces[deletion.namespace]
	_assumes(namespace) == _assumes(deletion)
	_race(namespace) in {"", _race(deletion)}
}

_harm(deletion) := {"severity": "error", "text": " and all that it applied, and no longer follows Git"} if {
	_is_root(deletion)
} else := {"severity": "error", "text": " and Flux itself"} if {
	_runs_flux(deletion)
} else := _harm_inside(deletion.holder, _contents[deletion.kind]) if {
	deletion.holder
} else := {"severity": "warning", "text": "; the data stays behind in a retained volume"} if {
	deletion.volumes == "retained"
} else := {"severity": "error", "text": " and its claims"} if {
	deletion.deletes_claims
} else := {"severity": "error", "text": " and its data"}

_contents := {"Namespace": " and everything in it", "CustomResourceDefinition": " and all objects of its kind"}

_harm_inside(holder, contents) := {"severity": "error", "text": $"{contents}, with the data of {_few(known)}"} if {
	known := {lib.named(content) | some content in holder.contents; _holds_data(content)}
	known != set()
} else := {"severity": "error", "text": $"{contents}, with any data of {_few(unseen)}"} if {
	unseen := {lib.named(content) | some content in holder.contents; content.may_hold_data} | _unrendered(holder)
	unseen != set()
} else := {"severity": "warning", "text": $"{contents}, where Git shows no data to lose"}

_few(names) := lib.listed(names) if {
	count(names) <= 4
} else := $"{concat(", ", array.slice(sort(names), 0, 3))} and {count(names) - 3} more"

_holds_data(content) if content.volumes == "deleted"

_holds_data(content) if {
	content.volumes == ""
	_is_listed(content)
}

_place(content) := {"object": content.object, "base": true, "label": $"{lib.named(content)} goes with it"}

# Longhorn keeps each volume in an object that no render shows.
_unrendered(holder) := {"Longhorn's volumes"} if {
	holder.defines == "Volume.longhorn.io"
} else := {$"the unrendered {owner}" | some owner in holder.unrendered} if {
	_may_hide_data(holder)
} else := set()

_may_hide_data(holder) if holder.defines == ""

_may_hide_data(holder) if _is_listed({"kind": split(holder.defines, ".")[0], "group_kind": holder.defines})

_runs_flux(deletion) if {
	deletion.kind == "Namespace"

	some key, owner in input.owners
	owner.namespace == deletion.name
	_starts_cluster(key, owner)
}

_starts_cluster(_, owner) if owner.synthetic

_starts_cluster(key, owner) if key in owner.objects

_guards := {
	"Kustomization": "kustomize.toolkit.fluxcd.io/prune: disabled",
	"HelmRelease": "helm.sh/resource-policy: keep",
	"ResourceSet": "fluxcd.controlplane.io/prune: disabled",
}

_assumes(deletion) := lib.assumes([
	lib.assuming(deletion.postponed, "outside", "the suspended owner is resumed while this change stands"),
	lib.assuming(deletion.assumed, "cluster", "whatever applies this folder prunes; lint its cluster to be sure"),
	_owned_elsewhere(deletion),
])

# Even the chance of losing Flux is too much.
_owned_elsewhere(deletion) := lib.assuming(true, "outside", text) if {
	deletion.shared
	not _runs_flux(deletion)
	text := $"{lib.named(deletion.owner)} was the last of its two owners to apply it"
} else := lib.assuming(true, "outside", "Flux Operator has not yet taken over the bootstrap, which it would guard") if {
	_is_root(deletion)
	count(input.by_kind.FluxInstance) > 0
} else := []

_why(deletion) := $"{lib.named(deletion.trigger)} no longer applies this object" if deletion.cause == "pruned"

_why(deletion) := $"{lib.named(deletion.trigger)} is removed, renamed or moved" if deletion.cause == "owner-pruned"

_why(deletion) := $"a new {deletion.identity} uninstalls {lib.named(deletion.trigger)}" if {
	deletion.cause == "reinstalled"
}

# Each object that an owner drops is a decision of its own, but an operator's CRDs go together.
_cause(deletion) := _why(deletion) if {
	deletion.cause != "pruned"
} else := $"{lib.named(deletion.trigger)} drops CRDs" if {
	deletion.kind == "CustomResourceDefinition"
} else := ""

_race(deletion) := $", unless {lib.named(deletion.new_owner)} happens to apply it first" if {
	deletion.cause != "reinstalled"
	deletion.new_owner.key != deletion.owner.key
} else := ""
