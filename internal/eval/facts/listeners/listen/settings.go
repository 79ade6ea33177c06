package listen

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// setting is a flag or an environment variable.
type setting struct {
	// name has the dashes of a flag.
	name, value string
	// path leads to the field with the value, or else to the container.
	path model.Path
}

func (s setting) isFlag() bool { return strings.HasPrefix(s.name, "-") }

func (s setting) is(name string) bool { return keyOf(s.name) == keyOf(name) }

// keyOf ignores the number of a flag's dashes, as Go's flag package does.
func keyOf(name string) string {
	if strings.HasPrefix(name, "-") {
		return "-" + strings.TrimLeft(name, "-")
	}
	return name
}

// settings is how a container configures its main program.
type settings struct {
	container *facts.Container
	image     shell.Image
	all       []setting
	words     []string
	// byName has all by their keys, and addresses the address that a flag gives to each role.
	byName    map[string][]setting
	addresses map[string]string
	// hiddenFlags and hiddenEnv are true where there may be more than Git shows.
	hiddenFlags, hiddenEnv bool
}

func (s settings) named(name string) []setting { return s.byName[keyOf(name)] }

// first returns the setting that wins among names, which are in order of precedence.
func (s settings) first(names ...string) (setting, bool) {
	for _, name := range names {
		if found := s.named(name); len(found) > 0 {
			return found[len(found)-1], true
		}
	}
	return setting{}, false
}

func readSettings(container *facts.Container) settings {
	c := container.Process().WithoutSecrets() // A port ends up in messages, where no Secret's value may.
	env, trace := c.Environment(), c.Trace()
	s := settings{
		container: container, image: c.Image(), words: trace.Main().Words,
		hiddenFlags: trace.Partial, hiddenEnv: env.Partial,
	}
	arguments := indexArguments(c.Arguments(env))
	for i := 1; i < len(s.words); i++ {
		word := s.words[i]
		name, value, joined := strings.Cut(word, "=")
		s.hiddenFlags = s.hiddenFlags || !shell.Known(name)
		if !strings.HasPrefix(word, "-") {
			continue
		}
		path := arguments.pathOf(word, name, 0)
		if !joined {
			if value = "true"; i+1 < len(s.words) && !strings.HasPrefix(s.words[i+1], "-") {
				i++
				value, path = s.words[i], arguments.pathOf(word, name, 1)
			}
		}
		s.all = append(s.all, setting{name, value, container.Path.With(path...)})
	}
	for _, name := range model.SortedKeys(env.Variables) {
		variable := env.Variables[name]
		s.all = append(s.all, setting{name, variable.Value, container.Path.With(variable.Path...)})
	}
	s.byName, s.addresses = map[string][]setting{}, boundAddresses(s.all)
	for _, found := range s.all {
		s.byName[keyOf(found.name)] = append(s.byName[keyOf(found.name)], found)
	}
	return s
}

// argumentIndex has a container's arguments, with the places of each value.
type argumentIndex struct {
	all    []shell.Argument
	places map[string][]int
}

func indexArguments(all []shell.Argument) argumentIndex {
	places := map[string][]int{}
	for i, argument := range all {
		places[argument.Value] = append(places[argument.Value], i)
	}
	return argumentIndex{all, places}
}

// pathOf finds the argument that lies offset after a word, or the script that names the flag.
func (a argumentIndex) pathOf(word, flag string, offset int) model.Path {
	for _, i := range slices.Backward(a.places[word]) {
		if i+offset < len(a.all) {
			return a.all[i+offset].Path
		}
	}
	if i := slices.IndexFunc(a.all, func(script shell.Argument) bool { return strings.Contains(script.Value, flag) }); i >= 0 {
		return a.all[i].Path
	}
	return nil
}

// NodeAddress stands for an address that is known only at run time, which on the host network is
// the node's own.
const NodeAddress = "node"

// parseAddress reads "8080", ":8080" or "host:8080". Port 0 means that nothing listens on a fixed port.
func parseAddress(text string) (address string, port int, ok bool) {
	if slices.Contains([]string{"", "false", "off", "none", "disabled"}, text) {
		return "", 0, true
	}
	colon := strings.LastIndex(text, ":")
	port, err := strconv.Atoi(text[colon+1:])
	if err != nil || port > 65535 {
		return "", 0, false
	}
	host := text[:max(colon, 0)]
	if _, rest, hasScheme := strings.Cut(host, "://"); hasScheme {
		host = rest
	}
	return NormalAddress(host), max(port, 0), true
}

// NormalAddress spells "all addresses" as "", and anything but an IP address as NodeAddress.
func NormalAddress(host string) string {
	host = strings.Trim(host, "[]")
	ip, err := netip.ParseAddr(host)
	switch {
	case host == "" || host == "*" || ip.IsUnspecified():
		return ""
	case host == "localhost":
		return "127.0.0.1"
	case err != nil:
		return NodeAddress
	default:
		return ip.String()
	}
}

// Overlap reports whether listeners on two addresses keep each other from one port.
func Overlap(a, b string) bool { return a == "" || b == "" || a == b }

// The roles that rules tell apart. A table may name others.
const (
	Serving = "serving"
	Metrics = "metrics"
	Health  = "health"
	Debug   = "debug"
)

// plain drops the case and the separators of a name.
func plain(name string) string { return separators.Replace(strings.ToLower(name)) }

var separators = strings.NewReplacer("-", "", "_", "", ".", "")

// roleOf guesses from the name of a flag, variable or port.
func roleOf(name string) string {
	switch name = plain(name); {
	case model.Mentions(name, "metric", "prom", "diagnostic", "telemetry", "monitor"):
		return Metrics
	case model.Mentions(name, "health", "probe", "readiness", "ready", "liveness"):
		return Health
	case model.Mentions(name, "pprof", "debug", "profil"):
		return Debug
	default:
		return Serving
	}
}

// opensPort tells a listener's setting from a client's, such as --redis-port or --server=db:5432.
// It errs towards no, since a wrong listener becomes a wrong conflict.
func (s settings) opensPort(candidate setting) bool {
	name := plain(candidate.name)
	if model.Mentions(name, "advertise", "upstream", "target", "remote", "envoy", "sidecar") {
		return false
	}
	if strings.Contains(candidate.value, ":") {
		address, _, _ := parseAddress(candidate.value)
		return model.Mentions(name, "listen", "bind") || name == "httpendpoint" ||
			address == "" && model.Mentions(name, "addr", "endpoint", "webhook") ||
			candidate.isFlag() && slices.Contains([]string{"metricsaddr", "healthaddr", "healthzaddr", "healthprobeaddr"}, name)
	}
	prefix, isPort := strings.CutSuffix(name, "port")
	if prefix == "" && isPort {
		host, hasHost := s.first("--host", "HOST")
		return !hasHost || NormalAddress(host.value) == ""
	}
	if !isPort {
		return strings.HasSuffix(name, "listen")
	}
	return strings.HasSuffix(prefix, "listen") || strings.HasSuffix(prefix, "bind") ||
		slices.Contains(strings.Fields("secure webhook webhookserver metrics health healthz healthprobe healthcheck probe"), prefix) ||
		candidate.isFlag() && slices.Contains(strings.Fields("http https insecure telemetry"), prefix)
}

// boundAddresses finds, by role, the address of a listener whose port is a setting of its own, as in
// "--metrics-port=9141 --metrics-bind-address=127.0.0.1". The first flag counts.
func boundAddresses(all []setting) map[string]string {
	addresses := map[string]string{}
	for _, found := range slices.Backward(all) {
		name := plain(found.name)
		if found.isFlag() && model.Mentions(name, "bind", "listen") && model.Mentions(name, "addr", "host") {
			if _, _, hasPort := parseAddress(found.value); !hasPort {
				addresses[roleOf(name)] = NormalAddress(found.value)
			}
		}
	}
	return addresses
}

// mayConfigure reports whether any setting could move or switch off a listener of this role.
func (s settings) mayConfigure(role string) bool {
	return s.hiddenFlags || slices.ContainsFunc(s.all, func(candidate setting) bool {
		name := plain(candidate.name)
		switch {
		case candidate.isFlag() && (name == "config" || name == "configfile"):
			return true
		case roleOf(name) != role:
			return false
		case model.Mentions(name, "enable", "disable") && (role != Serving || strings.Contains(name, "webhook")):
			return strings.Contains(name, "disable") == (candidate.value == "true")
		case role == Serving:
			return s.opensPort(candidate) || strings.Contains(name, "webhook") && model.Mentions(name, "port", "addr")
		default:
			return model.Mentions(name, "port", "addr", "listen", "bind")
		}
	})
}

// looksLikeControllerRuntime goes by what kubebuilder's scaffolding leaves in a container, and by
// a webhook on the library's port that nothing sets.
func (s settings) looksLikeControllerRuntime(behindWebhook bool) bool {
	return s.mountsWebhookCertificate() || len(s.words) > 0 && s.words[0] == "/manager" ||
		slices.ContainsFunc(s.container.Spec.Ports, func(port corev1.ContainerPort) bool {
			return port.ContainerPort == 9443 &&
				(port.Name == "webhook-server" || behindWebhook && !s.mayConfigure(Serving))
		}) ||
		slices.ContainsFunc(s.all, func(flag setting) bool {
			name := plain(flag.name)
			return flag.isFlag() && (strings.HasPrefix(name, "zap") || strings.HasPrefix(name, "healthprobebindaddr") ||
				slices.Contains(strings.Fields("leaderelect enableleaderelection metricsbindaddress metricsaddr"), name))
		})
}

func (s settings) mountsWebhookCertificate() bool {
	return slices.ContainsFunc(s.container.Spec.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return strings.Contains(mount.MountPath, "k8s-webhook-server")
	})
}
