package listeners

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// WebhookRoute is the way from the API server to the pods of a webhook or an APIService.
type WebhookRoute struct {
	// Object is the key of the webhook configuration, CRD or APIService, and Path leads to its service.
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	// Port is the Service's port that the API server calls.
	Port int `json:"port"`
	// Service is the Service's key, and ServicePorts are its TCP ports.
	Service      string `json:"service"`
	ServicePorts []int  `json:"service_ports"`
	// Target is present where the Service has that port and selects rendered pods.
	Target *WebhookTarget `json:"target"`
}

// WebhookTarget is where a Service sends a webhook's calls.
type WebhookTarget struct {
	// Path leads to the Service's targetPort, or to the port that it defaults to.
	Path model.Path `json:"path"`
	// Port is the target's number, and Name its name; one of them is present.
	Port int    `json:"port,omitempty"`
	Name string `json:"name,omitempty"`
	// Pods are those that the Service selects.
	Pods []WebhookPod `json:"pods"`
}

// WebhookPod is a pod behind a webhook's Service.
type WebhookPod struct {
	// Pod is the place in input.pods.
	Pod int `json:"pod"`
	// Port is the target's number in this pod. It is absent where the pod has no port of that name.
	Port int `json:"port,omitempty"`
	// Listeners leaves out a containerPort that the server's own flags or defaults contradict.
	Listeners []PodListener `json:"listeners"`
	// Uncertain is true where the pod may listen on the target after all: a port could not be read,
	// or the number is somewhere in its arguments, variables or mounted files.
	Uncertain bool `json:"uncertain"`
}

// PodListener is a TCP port of a pod.
type PodListener struct {
	Port int `json:"port"`
	// Role and Source are as in Facts.OnNodes.
	Role   string `json:"role"`
	Source string `json:"source"`
	// Path leads to the field that holds the port, or else to the container.
	Path model.Path `json:"path"`
}

func (r *reader) webhookRoutes() []WebhookRoute {
	var routes []WebhookRoute
	add := func(object *model.Object, path model.Path) {
		if route, found := r.route(object, path); found {
			routes = append(routes, route)
		}
	}
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		for _, object := range r.OfKind("admissionregistration.k8s.io", kind) {
			for i := range model.List(object.Stored(), "webhooks") {
				add(object, model.Path{"webhooks", i, "clientConfig", "service"})
			}
		}
	}
	for _, object := range r.OfKind("apiregistration.k8s.io", "APIService") {
		add(object, model.PathOf("spec", "service"))
	}
	for _, object := range r.OfKind("apiextensions.k8s.io", "CustomResourceDefinition") {
		if model.Text(object.Stored(), "spec", "conversion", "strategy") == "Webhook" {
			add(object, model.PathOf("spec", "conversion", "webhook", "clientConfig", "service"))
		}
	}
	return routes
}

func (r *reader) route(object *model.Object, path model.Path) (WebhookRoute, bool) {
	reference, _ := path.Get(object.Stored())
	service := r.Find("", "Service", model.Text(reference, "namespace"), model.Text(reference, "name"))
	port, unreadable := decode.As[int](model.Field(reference, "port"))
	if service == nil || len(unreadable) > 0 {
		return WebhookRoute{}, false
	}
	spec, unreadable := decode.As[corev1.ServiceSpec](service.Stored()["spec"])
	if len(unreadable) > 0 || spec.Type == corev1.ServiceTypeExternalName || model.IsUnknown(model.Field(service.Stored(), "spec", "ports")) {
		return WebhookRoute{}, false
	}
	route := WebhookRoute{Object: r.Key(object), Path: path, Port: cmp.Or(port, 443), Service: r.Key(service)}
	for i, servicePort := range spec.Ports {
		if cmp.Or(servicePort.Protocol, corev1.ProtocolTCP) != corev1.ProtocolTCP {
			continue
		}
		route.ServicePorts = append(route.ServicePorts, int(servicePort.Port))
		if int(servicePort.Port) == route.Port {
			route.Target = r.target(servicePort, model.Path{"spec", "ports", i}, r.selected(service))
		}
	}
	return route, true
}

func (r *reader) target(port corev1.ServicePort, path model.Path, pods []*facts.Pod) *WebhookTarget {
	if len(pods) == 0 {
		return nil
	}
	target := &WebhookTarget{Path: path.With("targetPort"), Port: port.TargetPort.IntValue()}
	switch {
	case target.Port != 0:
	case port.TargetPort.Type == intstr.String && port.TargetPort.StrVal != "":
		target.Name = port.TargetPort.StrVal
	default:
		target.Path, target.Port = path.With("port"), int(port.Port)
	}
	for _, pod := range pods {
		r.called[pod] = true
		target.Pods = append(target.Pods, r.webhookPod(pod, target))
	}
	return target
}

func (r *reader) webhookPod(pod *facts.Pod, target *WebhookTarget) WebhookPod {
	found := WebhookPod{Pod: pod.Index, Port: target.Port}
	var unsettled []*facts.Container
	partial := false
	for _, container := range pod.Containers {
		if container.Role == facts.RoleInit {
			continue
		}
		result := r.listeners(container)
		partial = partial || result.Partial
		found.Uncertain = found.Uncertain || model.IsUnknown(container.Raw["ports"]) || !pod.Readable(container.Path.With("ports"))
		found.Uncertain = found.Uncertain || result.Unstated != 0 && result.Unstated == target.Port
		if !result.Settled {
			unsettled = append(unsettled, container)
		}
		for _, listener := range result.Listeners {
			if found.Port == 0 && listener.Declared != nil && listener.Declared.Name == target.Name {
				found.Port = listener.Port
			}
			if listener.Protocol == "TCP" && (listener.Bound() || listener.Probed || !result.Settled) {
				found.Listeners = append(found.Listeners, PodListener{listener.Port, listener.Role, listener.Source, container.Path.With(listener.Path...)})
			}
		}
	}
	listens := slices.ContainsFunc(found.Listeners, func(listener PodListener) bool { return listener.Port == found.Port })
	if found.Port != 0 && !listens && !found.Uncertain {
		found.Uncertain = partial || slices.ContainsFunc(unsettled, func(container *facts.Container) bool { return r.mentions(container, found.Port) })
	}
	return found
}

// mentions reports whether a number stands anywhere in what configures a container.
func (r *reader) mentions(container *facts.Container, port int) bool {
	c := r.ProcessOf(container)
	texts := append(slices.Collect(maps.Values(c.Files())), fmt.Sprint(container.Raw["command"], container.Raw["args"]))
	for _, variable := range c.Environment().Variables {
		texts = append(texts, variable.Value)
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		return slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), strconv.Itoa(port))
	})
}

// selected returns the long-lived pods that a Service picks.
func (r *reader) selected(service *model.Object) []*facts.Pod {
	var pods []*facts.Pod
	for _, template := range r.SelectedBy(service) {
		for _, pod := range r.PodsOf(template.Object) {
			ends := len(pod.Hooks) > 0 || pod.Kind == "Job" || pod.Kind == "CronJob"
			if !ends && slices.Equal(pod.Path, template.Path.With("spec")) {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}
