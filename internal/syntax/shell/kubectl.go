package shell

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// Work is a kind of command, told apart by what it loads into memory.
type Work string

// The kinds of work.
const (
	ClientSideApply Work = "client-side-apply"
	// SchemalessApply is a server-side apply, or a client-side one with --openapi-patch=false.
	SchemalessApply Work = "schemaless-apply"
	ListCRDs        Work = "list-crds"
	Helm            Work = "helm"
	// UnreadableKubectl is kubectl with a verb that only the running container knows.
	UnreadableKubectl Work = "unreadable-kubectl"
	// UnreadableScript is a script that could not be read, in an image that is made for kubectl.
	UnreadableScript Work = "unreadable-script"
	OtherKubectl     Work = "other-kubectl"
)

// Call is one use of kubectl, oc or helm.
type Call struct {
	Work Work
	// Command is the tool and a verb from a fixed list, so it never holds a Secret's text.
	Command string
}

// Calls lists the first call for each kind of work that the container does.
func (c Container) Calls() []Call {
	var calls []Call
	has := func(work Work) bool {
		return slices.ContainsFunc(calls, func(seen Call) bool { return seen.Work == work })
	}
	budget := maxParsed
	trace, mounted := c.Trace(), sync.OnceValue(c.Files)
	for _, command := range trace.Commands {
		call, found := callOf(command)
		if client := clientByArguments(command, c.Image()); client != "" {
			call, found = callOf(Command{Words: append([]string{client}, command.Words[1:]...)})
			call.Command = "what looks like " + call.Command
		}
		if call.Work == ClientSideApply && !has(ClientSideApply) && c.appliesOnlyBuiltIn(command, mounted, &budget) {
			call.Work = OtherKubectl
		}
		if found && !has(call.Work) {
			calls = append(calls, call)
		}
	}
	// Where calls show, what is hidden is most often a library of the image that the script sources.
	if trace.Partial && len(calls) == 0 && isKubectlImage(c.Image()) {
		calls = append(calls, Call{UnreadableScript, "kubectl"})
	}
	return calls
}

// clientByArguments returns "kubectl" or "helm" for an unknown program that is given their arguments,
// as a private image's entry point is. A verb alone is not enough, since many programs have one.
func clientByArguments(command Command, image Image) string {
	program, args := command.Program(), command.Words[1:]
	operands := operandsFromVerb(args)
	if toolOf(program) != "" || onlyPrints(program) || len(operands) == 0 {
		return ""
	}
	verb := operands[0]
	switch {
	case verb == "apply" && hasOption(args, "--server-side"):
		return "kubectl"
	case program != Entrypoint || strings.HasSuffix(image.Name(), "ctl"): // Another project's client.
		return ""
	case oneOf(verb, "apply create delete replace") && hasOption(args, "-f", "--filename", "-k", "--kustomize"),
		isKubectlVerb(verb) && slices.ContainsFunc(operands[1:min(3, len(operands))], isKubernetesResource):
		return "kubectl"
	case verb == "upgrade" && hasOption(args, "--install") && len(operands) >= 3:
		return "helm"
	}
	return ""
}

// isKubernetesResource knows the words that other programs have no use for.
func isKubernetesResource(operand string) bool {
	resource := strings.ToLower(operand[:strings.IndexAny(operand+"/", "/.,")])
	return oneOf(strings.TrimSuffix(resource, "s"), `crd customresourcedefinition pod deploy deployment statefulset daemonset
		cronjob configmap pvc serviceaccount clusterrole clusterrolebinding validatingwebhookconfiguration mutatingwebhookconfiguration`)
}

// KubectlMinor is the 1.x version of the container's kubectl, or 0 if no tag tells. A container of
// another image is taken to run the kubectl that an init container copies in.
func (c Container) KubectlMinor() int {
	if minor := kubectlMinor(c.Image()); minor > 0 || isKubectlImage(c.Image()) {
		return minor
	}
	for _, other := range model.List(c.Pod, "initContainers") {
		words := fmt.Sprint(model.Field(other, "command"), model.Field(other, "args"))
		if minor := kubectlMinor(ParseImage(model.Text(other, "image"))); minor > 0 && strings.Contains(words, "cp ") {
			return minor
		}
	}
	return 0
}

// oldestKubectl tells a tag that names a kubectl from an image's own version, such as 1.2.0.
const oldestKubectl = 10

func kubectlMinor(image Image) int {
	major, minor, ok := image.Version()
	if ok && major == 1 && minor >= oldestKubectl && (isKubectlImage(image) || image.Is("alpine/k8s")) {
		return minor
	}
	return 0
}

func isKubectlImage(image Image) bool { return strings.Contains(image.Name(), "kubectl") }

var versionedTool = lazyRegexp(`^(kubectl|helm)[-_.]?v?[\d.]*(\.exe)?$`)

// toolOf returns "kubectl" (also for oc), "helm" or "".
func toolOf(program string) string {
	if program == "oc" {
		return "kubectl"
	}
	if !strings.HasPrefix(program, "kubectl") && !strings.HasPrefix(program, "helm") {
		return ""
	}
	if match := versionedTool().FindStringSubmatch(program); match != nil {
		return match[1]
	}
	return ""
}

func callOf(command Command) (Call, bool) {
	name, args := toolOf(command.Program()), command.Words[1:]
	switch {
	case name == "":
		return Call{}, false
	case name == "helm":
		return Call{Helm, name}, !oneOf(verbOf(args), "version help completion env")
	case command.Program() == "oc":
		name = "oc"
	}
	verb := verbOf(args)
	switch {
	case strings.Contains(verb, Unknown):
		return Call{UnreadableKubectl, name}, true
	case !isKubectlVerb(verb):
		return Call{OtherKubectl, name}, true
	case verb == "apply":
		return Call{applyWork(args), name + " apply"}, true
	case listsCRDs(verb, args):
		return Call{ListCRDs, name + " " + verb + " crd"}, true
	default:
		return Call{OtherKubectl, name + " " + verb}, true
	}
}

func applyWork(args []string) Work {
	switch {
	case slices.Contains(args, "--dry-run=client") || slices.Contains(args, "view-last-applied") || slices.Contains(args, "--help"):
		return OtherKubectl
	case hasOption(args, "--server-side") && !slices.Contains(args, "--server-side=false"), slices.Contains(args, "--openapi-patch=false"):
		return SchemalessApply
	default:
		return ClientSideApply
	}
}

// listsCRDs reports whether kubectl fetches every CRD whole. The plain table is made by the server,
// and a name or a selector narrows the answer.
func listsCRDs(verb string, args []string) bool {
	operands := operandsFromVerb(args)
	if len(operands) != 2 || hasOption(args, "-l", "--selector", "--field-selector") {
		return false
	}
	namesCRDs := slices.ContainsFunc(strings.Split(strings.ToLower(operands[1]), ","), func(resource string) bool {
		resource, _, _ = strings.Cut(resource, ".")
		return oneOf(resource, "crd crds customresourcedefinition customresourcedefinitions")
	})
	if !namesCRDs || strings.Contains(operands[1], "/") {
		return false
	}
	if verb == "get" {
		wide := slices.ContainsFunc(args, func(arg string) bool { return oneOf(arg, "wide -owide -o=wide --output=wide") })
		return hasOption(args, "-o", "--output", "--template") && !wide
	}
	return verb == "describe" || hasOption(args, "--all")
}

func hasOption(args []string, options ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		attached := len(arg) > 2 && arg[0] == '-' && arg[1] != '-' && slices.Contains(options, arg[:2])
		return attached || slices.Contains(options, name)
	})
}

func isKubectlVerb(word string) bool {
	return oneOf(word, `annotate api-resources api-versions apply attach auth autoscale certificate cluster-info config
		cordon cp create debug delete describe diff drain edit events exec explain expose get kustomize label logs patch
		port-forward proxy replace rollout run scale set taint top uncordon version wait`)
}

// isCallOf tells a call of a tool from its name in prose, by the verb that follows.
func isCallOf(program string, args []string) bool {
	switch toolOf(program) {
	case "kubectl":
		return isKubectlVerb(verbOf(args))
	case "helm":
		return oneOf(verbOf(args), "install upgrade uninstall rollback template")
	default:
		return false
	}
}

func verbOf(args []string) string {
	if operands := operandsFromVerb(args); len(operands) > 0 {
		return operands[0]
	}
	return ""
}

// operandsFromVerb drops kubectl's options, and unknown words before a verb, which hold options too.
func operandsFromVerb(args []string) []string {
	const valued = `-n --namespace --context --cluster --user --kubeconfig -s --server --token --as --as-group -v --v
		--request-timeout --cache-dir --certificate-authority --client-certificate --client-key --kube-context
		-o --output -l --selector --field-selector -f --filename -k --template --timeout --for --sort-by --chunk-size`
	var operands []string
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		switch {
		case oneOf(args[i], valued):
			i++
		case args[i] != "" && !strings.HasPrefix(args[i], "-"):
			operands = append(operands, args[i])
		}
	}
	if i := slices.IndexFunc(operands, Known); i > 0 && isKubectlVerb(operands[i]) {
		return operands[i:]
	}
	return operands
}

// AwaitedJobs names the Jobs that the container waits for, with kubectl, k8s-wait-for or
// kubernetes-entrypoint.
func (c Container) AwaitedJobs() []string {
	var jobs []string
	if listed := c.Environment().Variables["DEPENDENCY_JOBS"].Value; listed != "" {
		jobs = strings.Split(listed, ",")
	}
	for _, command := range c.Trace().Commands {
		operands := operandsFromVerb(command.Words[1:])
		switch verb := verbOf(command.Words[1:]); {
		case toolOf(command.Program()) == "kubectl" && (verb == "wait" || verb == "get" && command.Repeated):
			jobs = append(jobs, jobNames(operands[1:])...)
		case strings.Contains(command.Program(), "wait") || command.Program() == Entrypoint && strings.Contains(c.Image().Name(), "wait"):
			jobs = append(jobs, jobNames(operands)...)
		}
	}
	return jobs
}

// jobNames reads "job NAME…" and "job/NAME…".
func jobNames(operands []string) []string {
	const kinds = "job jobs job.batch jobs.batch job-we job-wr"
	if len(operands) > 0 && oneOf(strings.ToLower(operands[0]), kinds) {
		return operands[1:]
	}
	var names []string
	for _, operand := range operands {
		if kind, name, found := strings.Cut(operand, "/"); found && oneOf(strings.ToLower(kind), kinds) {
			names = append(names, name)
		}
	}
	return names
}

// lastWholeSchemaKubectl is the last 1.x that loads the cluster's whole schema for any apply. Later ones do so only
// for a custom resource or a List.
const lastWholeSchemaKubectl = 28

// generated stands for the output of `kubectl create secret` and its like, which is always of a built-in kind.
const generated = "{apiVersion: v1, kind: Secret}"

// appliesOnlyBuiltIn reports whether all that an apply reads is at hand, and of Kubernetes' own kinds. It takes
// its work off the budget, and knows nothing once that is spent.
func (c Container) appliesOnlyBuiltIn(apply Command, mounted func() map[string]string, budget *int) bool {
	if minor := c.KubectlMinor(); minor > 0 && minor <= lastWholeSchemaKubectl || hasOption(apply.Words, "-R", "--recursive") {
		return false
	}
	names := filenames(apply.Words)
	for _, name := range names {
		texts := []string{apply.Stdin}
		if name != "-" {
			texts = manifestsAt(path.Clean(name), mounted())
			*budget -= len(mounted())
		}
		for _, text := range texts {
			*budget -= len(text)
		}
		if *budget < 0 || len(texts) == 0 || slices.ContainsFunc(texts, mayHoldOtherKinds) {
			return false
		}
	}
	return len(names) > 0
}

// filenames are the values of kubectl's -f.
func filenames(words []string) (names []string) {
	for i, word := range words {
		option, value, attached := strings.Cut(word, "=")
		switch {
		case option != "-f" && option != "--filename":
			if rest, found := strings.CutPrefix(word, "-f"); found {
				names = append(names, rest)
			}
		case attached:
			names = append(names, value)
		case i+1 < len(words):
			names = append(names, words[i+1])
		}
	}
	return names
}

// manifestsAt gives what kubectl reads for a file or a folder.
func manifestsAt(name string, files map[string]string) (texts []string) {
	for file, text := range files {
		if file == name || path.Dir(file) == name && oneOf(path.Ext(file), ".yaml .yml .json") {
			texts = append(texts, text)
		}
	}
	return texts
}

// mayHoldOtherKinds is false only for a text whose documents are all of built-in kinds.
func mayHoldOtherKinds(text string) bool {
	file, err := yamlpos.Parse([]byte(strings.ReplaceAll(text, Unknown, "unknown")))
	if err != nil {
		return true
	}
	isEmpty := true
	for _, document := range file.Documents() {
		fields := document.Value()
		if fields == nil {
			continue
		}
		kind := schema.FromAPIVersionAndKind(model.Text(fields, "apiVersion"), model.Text(fields, "kind"))
		if _, builtIn := kube.Scope(kind.Group, kind.Kind); !builtIn {
			return true
		}
		isEmpty = false
	}
	return isEmpty
}

// pipedManifests is what the first command of a pipeline prints. The filters after it are taken to keep the kinds.
func (t *tracer) pipedManifests(stmt *syntax.Stmt) string {
	if pipe, is := stmt.Cmd.(*syntax.BinaryCmd); is && pipe.Op == syntax.Pipe && t.step(1) {
		return t.pipedManifests(pipe.X)
	}
	call, is := stmt.Cmd.(*syntax.CallExpr)
	if !is {
		return Unknown
	}
	switch words := t.fields(call.Args); {
	case len(words) == 0:
	case toolOf(path.Base(words[0])) == "kubectl" && verbOf(words[1:]) == "create" && !hasOption(words, "-f", "--filename", "-k", "--kustomize"):
		return generated
	case words[0] == "echo", oneOf(words[0], "cat envsubst") && len(words) <= 2:
		return t.output(stmt)
	}
	return Unknown
}
