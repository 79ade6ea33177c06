# METADATA
# title: Force covers an object that holds data
# description: When the API server refuses an update, Flux deletes the object and creates it again, empty.
# entrypoint: true
# custom:
#   severity: warning
#   options:
#     kinds:
#       - PersistentVolumeClaim
#       - StatefulSet.apps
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
#       - KafkaNodePool.kafka.strimzi.io
#       - RabbitmqCluster.rabbitmq.com
#       - CephCluster.ceph.rook.io
#   needs: [changes, owners]
package gitlint.rules.upgrades["force-recreates-data"]

import data.gitlint.lib

findings contains finding if {
	some forced in _exposed
	not _refused[forced.object]

	finding := {
		"object": forced.object,
		"at": forced.at,
		"message": $"force covers {lib.named(input.objects[forced.object])}, so at any refused update {_loss(forced)}",
		"help": "switch force off, and give only the Jobs that need it the annotation force: enabled",
	}
}

findings contains finding if {
	some forced in _exposed

	finding := {
		"object": forced.object,
		"path": min(_refused[forced.object]),
		"severity": "error",
		"message": $"this update is refused, and force is on, so {_loss(forced)}",
		"help": "keep the old value, and switch force off",
		"related": [object.union(forced.at, {"label": "sets force"})],
	}
}

_exposed contains forced if {
	some forced in input.internal.owners.forced
	forced.kind in input.options["force-recreates-data"].kinds
	not forced.object in _reported
}

# immutable-field-changed says the same of these.
_reported contains change.object if {
	some change in input.internal.changes.immutable
	change.stateful
}

_refused[change.object] contains change.path if {
	some change in input.internal.changes.immutable
	not change.doubt

	# A StatefulSet without claims loses nothing.
	input.objects[change.object].kind != "StatefulSet"
}

_refused[forced.object] contains path if {
	some forced in _exposed
	some path in forced.shrinks
	path[1] in _cannot_shrink[forced.kind]
}

# The fields of spec in which an operator's webhook refuses a smaller volume. Sources:
# cloudnative-pg/cloudnative-pg internal/webhook/v1/cluster_webhook.go,
# elastic/cloud-on-k8s pkg/controller/elasticsearch/validation/volume_validation.go,
# mariadb-operator/mariadb-operator internal/webhook/v1alpha1/mariadb_webhook.go.
_cannot_shrink := {
	"Cluster.postgresql.cnpg.io": {"storage", "walStorage", "tablespaces"},
	"Elasticsearch.elasticsearch.k8s.elastic.co": {"nodeSets"},
	"MariaDB.k8s.mariadb.com": {"storage"},
}

_loss(forced) := "Flux deletes it with all its pods at once, and creates it again" if {
	forced.kind == "StatefulSet.apps"
} else := "Flux deletes it and creates it again, which can lose its data"
