package listen

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/model"
)

// The roles that rules tell apart. A table may name others.
const (
	Serving = "serving"
	Metrics = "metrics"
	Health  = "health"
	Debug   = "debug"
)

func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == '.' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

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
func looksLikeControllerRuntime(s settings, c Container) bool {
	return mountsWebhookCertificate(c.Spec) || len(s.words) > 0 && s.words[0] == "/manager" ||
		slices.ContainsFunc(c.Typed.Ports, func(port corev1.ContainerPort) bool {
			return port.ContainerPort == 9443 && (port.Name == "webhook-server" || c.BehindWebhook && !s.mayConfigure(Serving))
		}) ||
		slices.ContainsFunc(s.all, func(flag setting) bool {
			name := plain(flag.name)
			return flag.isFlag() && (strings.HasPrefix(name, "zap") || strings.HasPrefix(name, "healthprobebindaddr") ||
				slices.Contains([]string{"leaderelect", "enableleaderelection", "metricsbindaddress", "metricsaddr"}, name))
		})
}

func mountsWebhookCertificate(container map[string]any) bool {
	return slices.ContainsFunc(model.List(container, "volumeMounts"), func(mount any) bool {
		return strings.Contains(model.Text(mount, "mountPath"), "k8s-webhook-server")
	})
}
