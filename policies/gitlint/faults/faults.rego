# METADATA
# title: What the rules about the API server's faults share
package gitlint.faults

# METADATA
# description: A finding on the field of a member of input.internal.admission.faults.
finding(fault, severity, message, advice) := {
	"object": fault.object,
	"path": fault.path,
	"text": fault.text,
	"key": $"{fault.kind} {fault.rule}",
	"severity": severity,
	"message": $"{message}{_unless(fault)}: {fault.detail}{_hint(fault)}",
	"help": _help(fault, advice),
	"fix": _fix(fault),
}

_unless(fault) := $" unless {fault.doubt}" if {
	fault.doubt
} else := ""

_hint(fault) := $"; did you mean {fault.meant}?" if {
	fault.meant
} else := $"; it belongs in {fault.belongs}" if {
	fault.belongs
} else := ""

_help(fault, advice) := $"write {fault.meant}" if {
	fault.meant
} else := $"move it to {fault.belongs}" if {
	fault.belongs
} else := "remove the field" if {
	fault.kind == "unknown-field"
} else := advice

# Where the schema may lag behind, the field may be right as it stands.
_fix(fault) := {"rename": fault.meant} if {
	fault.kind == "unknown-field"
	not fault.doubt
} else := null
