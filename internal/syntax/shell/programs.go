package shell

import (
	"slices"
	"strings"
)

func oneOf(word, list string) bool {
	for candidate := range strings.FieldsSeq(list) {
		if word == candidate {
			return true
		}
	}
	return false
}

func isShell(program string) bool { return oneOf(program, "sh bash ash dash ksh zsh") }

func isInterpreter(program string) bool {
	return oneOf(strings.TrimRight(program, "0123456789."), "python node ruby perl pwsh")
}

func onlyPrints(program string) bool {
	return oneOf(program, "echo printf log logger info warn error debug die fail grep : which type hash apk apt apt-get yum dnf ssh")
}

func isWrapper(program string) bool {
	_, found := wrapperOptions(program)
	return found
}

// wrapperOptions lists, for a program that runs its arguments, the options that take a value.
func wrapperOptions(program string) (string, bool) {
	switch program {
	case "exec", "command", "nohup", "time", "busybox", "tini", "tini-static", "dumb-init", "catatonit", "setsid", "find", "gosu", "su-exec", "chroot":
		return "", true
	case "env":
		return "-u -C --unset --chdir", true
	case "sudo":
		return "-u -g", true
	case "nice", "watch":
		return "-n", true
	case "stdbuf":
		return "-i -o -e", true
	case "flock":
		return "-w -E", true
	case "timeout":
		return "-s -k --signal --kill-after", true
	case "xargs":
		return "-I -n -P -L -d -s -a -E --max-args --max-procs", true
	default:
		return "", false
	}
}

// unwrap returns the command that a wrapper runs.
func unwrap(wrapper string, args []string) []string {
	if wrapper == "find" {
		if i := slices.IndexFunc(args, func(arg string) bool { return arg == "-exec" || arg == "-execdir" }); i >= 0 {
			return args[i+1:]
		}
		return nil
	}
	valued, _ := wrapperOptions(wrapper)
	replaces := false
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.Contains(args[0], "=")) {
		if wrapper == "command" && strings.EqualFold(args[0], "-v") {
			return nil
		}
		replaces = replaces || strings.HasPrefix(strings.ToLower(args[0]), "-i")
		if oneOf(args[0], valued) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	switch {
	case len(args) == 0:
		return nil
	case oneOf(wrapper, "timeout gosu su-exec chroot flock"): // A duration, user, folder or lock comes first.
		return args[1:]
	case wrapper == "xargs" && !replaces:
		return append(slices.Clone(args), Unknown)
	default:
		return args
	}
}
