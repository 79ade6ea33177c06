package shell

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gitlint/gitlint/internal/model"
)

// Command is a program with its arguments, after variables and wrappers are resolved.
type Command struct {
	Words []string
	// Repeated marks a command in a while or until loop.
	Repeated bool
	// Stdin is the text on its standard input, if that is known.
	Stdin string
}

// Program is the name of the command's file.
func (c Command) Program() string { return path.Base(c.Words[0]) }

// Trace is every command that a container may run. Their words and input can hold text from Secrets.
type Trace struct {
	Commands []Command
	// Partial is true where the container runs a script that could not be read.
	Partial bool
}

// Main is the command that the container is for: a start script ends with it, but for the shell's
// own housekeeping. It has no words where there is none.
func (t Trace) Main() Command {
	for _, command := range slices.Backward(t.Commands) {
		if program := command.Program(); !onlyPrints(program) && !oneOf(program, "tee cat tail sed awk wait sleep kill exit true false test [") {
			return command
		}
	}
	return Command{}
}

// Entrypoint is the first word of a command whose program only the image knows.
const Entrypoint = "(entrypoint)"

// Argument is one item of a container's command or args.
type Argument struct {
	Value string
	// Path leads from the container to the item.
	Path model.Path
}

// Arguments returns command and args, with $(NAME) expanded.
func (c Container) Arguments(env Environment) []Argument {
	var arguments []Argument
	for _, field := range []string{"command", "args"} {
		for i, item := range model.List(c.Spec, field) {
			arguments = append(arguments, Argument{env.expand(fmt.Sprint(item)), model.Path{field, i}})
		}
	}
	return arguments
}

// Trace follows the container's command through shells, wrappers and mounted scripts. It takes
// every branch, so it lists what may run.
func (c Container) Trace() Trace {
	env := c.Environment()
	t := &tracer{
		files: c.Files(), dir: model.Text(c.Spec, "workingDir"),
		variables: map[string][]string{}, functions: map[string]*syntax.Stmt{}, aliases: map[string]string{},
	}
	for name, variable := range env.Variables {
		t.variables[name] = []string{variable.Value}
	}
	var words []string
	for _, argument := range c.Arguments(env) {
		words = append(words, argument.Value)
	}
	if len(model.List(c.Spec, "command")) == 0 {
		words = withEntrypoint(c.Image(), words)
	}
	t.run(words, "")
	return t.trace
}

// withEntrypoint puts the image's own program before args, unless args start with a program.
func withEntrypoint(image Image, args []string) []string {
	first := Unknown
	if len(args) > 0 {
		first = args[0]
	}
	switch program := path.Base(first); {
	case isShell(program) || isWrapper(program) && !isKubectlVerb(first) || toolOf(program) != "" || strings.HasPrefix(first, "/") || strings.HasSuffix(first, ".sh"):
		return args
	case isKubectlImage(image) && len(args) == 0:
		return []string{"kubectl", Unknown}
	case first == "-c" || first == "-ec":
		return append([]string{"sh"}, args...)
	case isKubectlImage(image), strings.HasSuffix(image.Name(), "crds") && isKubectlVerb(first):
		return append([]string{"kubectl"}, args...)
	case image.Name() == "helm":
		return append([]string{"helm"}, args...)
	default:
		return append([]string{Entrypoint}, args...)
	}
}

// Scripts can call themselves, so these bound the work for one container.
const (
	maxDepth  = 24
	maxSteps  = 50_000
	maxParsed = 2 << 20
	// maxWrapperWords is how far into a command's arguments a wrapped command may start.
	maxWrapperWords = 12
)

// run records one command. stdin is the text on its standard input, if that is known.
func (t *tracer) run(words []string, stdin string) {
	if len(words) == 0 {
		return
	}
	if t.depth >= maxDepth || !t.step(1) {
		t.trace.Partial = true
		return
	}
	t.depth++
	defer func() { t.depth-- }()
	words = append([]string{strings.TrimPrefix(words[0], `\`)}, words[1:]...) // \NAME only skips an alias.
	program, args := path.Base(words[0]), words[1:]
	switch {
	case t.functions[words[0]] != nil:
		t.withArguments(args, func() { t.walk(t.functions[words[0]]) })
	case t.aliases[words[0]] != "":
		alias := t.aliases[words[0]]
		delete(t.aliases, words[0]) // An alias may name the program that it hides.
		t.run(append(strings.Fields(alias), args...), stdin)
		t.aliases[words[0]] = alias
	case t.builtin(words[0], args):
	case isShell(program):
		t.shell(args, stdin)
	case oneOf(program, "su runuser") && slices.Contains(args, "-c"):
		t.shell(args[slices.Index(args, "-c"):], stdin)
	case isWrapper(program):
		t.run(unwrap(program, args), stdin)
	default:
		t.program(words, stdin)
	}
}

func (t *tracer) program(words []string, stdin string) {
	t.trace.Commands = append(t.trace.Commands, Command{Words: words, Repeated: t.loops > 0, Stdin: stdin})
	program := path.Base(words[0])
	if text, found := t.file(words[0], false); found {
		t.withArguments(words[1:], func() { t.scriptFile(text) })
		return
	}
	switch {
	case program == "cp" || program == "ln" || program == "install" || program == "mv":
		t.copyFile(words[1:])
	case isInterpreter(program):
		t.foreign(words[1:])
	case strings.HasSuffix(program, ".sh") || !Known(program):
		t.trace.Partial = true
	}
	// An unknown wrapper, such as a retry helper of the image, shows by the command that it is given.
	for i := 1; i < min(len(words), maxWrapperWords) && toolOf(program) == "" && !onlyPrints(program); i++ {
		if isCallOf(path.Base(words[i]), words[i+1:]) {
			t.run(words[i:], "")
			return
		}
	}
}

// builtin handles the shell's own commands that change what later words mean.
func (t *tracer) builtin(name string, args []string) bool {
	switch name {
	case "eval":
		t.script(strings.Join(args, " "))
	case "trap":
		t.script(strings.Join(args[:min(1, len(args))], ""))
	case "source", ".":
		if len(args) > 0 {
			t.runFile(args[0])
		}
	case "cd":
		if len(args) > 0 {
			t.dir = t.resolve(args[len(args)-1])
		}
	case "alias":
		for _, arg := range args {
			alias, value, _ := strings.Cut(arg, "=")
			t.aliases[alias] = value
		}
	case "read":
		for _, arg := range args {
			delete(t.variables, arg)
		}
	case "shift":
		count := 1
		if len(args) > 0 && len(args[0]) == 1 && args[0] >= "0" && args[0] <= "9" {
			count = int(args[0][0] - '0')
		}
		t.arguments = t.arguments[min(count, len(t.arguments)):]
	case "set":
		if i := slices.Index(args, "--"); i >= 0 {
			t.arguments = args[i+1:]
		}
	default:
		return false
	}
	return true
}

// shell follows "sh [options] -c text [name args…]", "sh file args…" and a script on standard input.
func (t *tracer) shell(args []string, stdin string) {
	inline := false
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		option := args[0]
		args = args[1:]
		if strings.HasPrefix(option, "--") {
			continue
		}
		inline = inline || strings.Contains(option, "c")
		if strings.Contains(option, "o") && len(args) > 0 {
			args = args[1:]
		}
	}
	switch {
	case len(args) == 0:
		t.script(stdin)
	case inline:
		t.withArguments(args[min(2, len(args)):], func() { t.script(args[0]) })
	default:
		t.withArguments(args[1:], func() { t.runFile(args[0]) })
	}
}

func (t *tracer) runFile(name string) {
	text, found := t.file(name, true)
	t.trace.Partial = t.trace.Partial || !found
	t.scriptFile(text)
}

func (t *tracer) scriptFile(text string) {
	firstLine, _, _ := strings.Cut(text, "\n")
	if strings.HasPrefix(firstLine, "#!") && slices.ContainsFunc(strings.Fields(firstLine), func(word string) bool { return isInterpreter(path.Base(word)) }) {
		t.scan(text)
		return
	}
	t.script(text)
}

// foreign looks for commands in a program of another language, given inline or as a file.
func (t *tracer) foreign(args []string) {
	for _, arg := range args {
		if text, found := t.file(arg, true); found {
			arg = text
		}
		t.scan(arg)
	}
}

// file finds a mounted or written file. Where the directory is unknown, the name alone must do.
func (t *tracer) file(name string, isScript bool) (string, bool) {
	if !isScript && !strings.Contains(name, "/") && !strings.HasSuffix(name, ".sh") {
		return "", false
	}
	if text, found := t.files[t.resolve(name)]; found {
		return text, true
	}
	if path.IsAbs(name) && Known(name) || !t.step(len(t.files)/8) {
		return "", false
	}
	for _, candidate := range model.SortedKeys(t.files) {
		if path.Base(candidate) == path.Base(name) {
			return t.files[candidate], true
		}
	}
	return "", false
}

func (t *tracer) resolve(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/", t.dir, name)
}

// copyFile follows a script that is copied off its read-only mount, and a tool that is renamed.
func (t *tracer) copyFile(args []string) {
	if len(args) < 2 {
		return
	}
	from, to := args[len(args)-2], args[len(args)-1]
	if text, found := t.file(from, true); found {
		t.files[t.resolve(to)] = text
		t.files[path.Join(t.resolve(to), path.Base(from))] = text
	}
	if toolOf(path.Base(from)) != "" {
		t.aliases[to] = path.Base(from)
	}
}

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

// wrappers are the programs that run their arguments, each with its options that take a value.
var wrappers = map[string]string{
	"exec": "", "command": "", "nohup": "", "time": "", "busybox": "", "setsid": "", "find": "",
	"tini": "", "tini-static": "", "dumb-init": "", "catatonit": "", "gosu": "", "su-exec": "", "chroot": "",
	"env":     "-u -C --unset --chdir",
	"sudo":    "-u -g",
	"nice":    "-n",
	"watch":   "-n",
	"stdbuf":  "-i -o -e",
	"flock":   "-w -E",
	"timeout": "-s -k --signal --kill-after",
	"xargs":   "-I -n -P -L -d -s -a -E --max-args --max-procs",
}

func isWrapper(program string) bool {
	_, found := wrappers[program]
	return found
}

// unwrap returns the command that a wrapper runs.
func unwrap(wrapper string, args []string) []string {
	if wrapper == "find" {
		if i := slices.IndexFunc(args, func(arg string) bool { return arg == "-exec" || arg == "-execdir" }); i >= 0 {
			return args[i+1:]
		}
		return nil
	}
	replaces := false
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.Contains(args[0], "=")) {
		if wrapper == "command" && strings.EqualFold(args[0], "-v") {
			return nil
		}
		replaces = replaces || strings.HasPrefix(strings.ToLower(args[0]), "-i")
		if oneOf(args[0], wrappers[wrapper]) && len(args) > 1 {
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
