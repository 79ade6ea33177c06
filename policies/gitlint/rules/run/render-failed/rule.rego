# METADATA
# title: Flux cannot render this
# description: Bad YAML, a template error, or a missing path, chart version, source or values key.
# entrypoint: true
# custom:
#   severity: error
#   needs: [root]
package gitlint.rules.run["render-failed"]

import data.gitlint.lib

# The renderer reports its own failures under this name. These are the faults of the root, which it takes at its word.
findings contains finding if {
	some fault in _faults
	root := lib.named(fault.subject)

	finding := {
		"object": fault.subject.key,
		"path": fault.path,
		"message": $"{root} fails: {fault.cause}, so the cluster stops following Git and no later commit can mend it",
		"help": fault.help,
	}
}

_faults contains fault if {
	source := input.internal.root.missing_source

	fault := {
		"subject": source.subject,
		"path": ["spec", "sourceRef", "name"],
		"cause": $"its source {source.wanted} does not exist",
		"help": _source_help(source),
	}
}

_faults contains fault if {
	instance := input.internal.root.instance
	instance.lost_path

	fault := {
		"subject": instance.subject,
		"path": ["spec", "sync"],
		"cause": "it has lost its path",
		"help": "set sync.path again",
	}
}

_faults contains fault if {
	instance := input.internal.root.instance
	instance.follows_repository
	folder := instance.missing_folder

	fault := {
		"subject": instance.subject,
		"path": ["spec", "sync", "path"],
		"cause": $"the path {folder} does not exist",
		"help": $"did you mean {instance.cluster_folder}?",
	}
}

_faults contains fault if {
	redirect := input.internal.root.redirect
	redirect.misspelt

	fault := {
		"subject": redirect.subject,
		"path": redirect.path,
		"cause": $"this clone knows no branch {redirect.to}",
		"help": $"did you mean {redirect.from}? If the branch is new, fetch it",
	}
}

_source_help(source) := $"did you mean {source.similar}?" if {
	source.similar
} else := "declare the source again, or correct the reference" if {
	source.was_in_git
} else := $"did you mean {source.former}?"
