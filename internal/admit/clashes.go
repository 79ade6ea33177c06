package admit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// A hold is something that only one object of a cluster can have, such as a node port.
type hold struct {
	key string
	// what spells it for a message.
	what string
	path model.Path
}

// registry says who has each hold among the objects of one kind.
type registry struct {
	*check
	holdsOf func(*model.Object) []hold
	// head has the first holder, or the one that is running with it. base has the running one.
	head, base map[string]*model.Object
}

// newRegistry gives nil where no object holds anything.
func (c *check) newRegistry(group, kind string, holdsOf func(*model.Object) []hold) *registry {
	g := &registry{c, holdsOf, map[string]*model.Object{}, map[string]*model.Object{}}
	if c.change != nil {
		for _, object := range slices.Backward(cluster.Of(c.Base).OfKind(group, kind)) {
			for _, h := range g.holds(object) {
				g.base[h.key] = object
			}
		}
	}
	for _, object := range c.OfKind(group, kind) {
		for _, h := range g.holds(object) {
			if g.head[h.key] == nil || c.IsExternal(object) || isSame(g.base[h.key], object) && !c.IsExternal(g.head[h.key]) {
				g.head[h.key] = object
			}
		}
	}
	if len(g.head) == 0 {
		return nil
	}
	return g
}

// holds leaves out hooks and the like, which may never exist together.
func (g *registry) holds(object *model.Object) []hold {
	if object.Hook != nil || object.Phase != "" || !cluster.Settled(object.Name) {
		return nil
	}
	return slices.DeleteFunc(g.holdsOf(object), func(h hold) bool { return model.Pending{Variables: true}.In(h.key) })
}

func isSame(a, b *model.Object) bool { return a != nil && cluster.IDOf(a.Ref) == cluster.IDOf(b.Ref) }

// clash says who keeps an object from a hold, or gives "".
func (g *registry) clash(r *request, h hold) string {
	if holder := g.head[h.key]; !isSame(holder, r.object) {
		return fmt.Sprintf("%s is taken by %s", h.what, holder)
	}
	old := g.base[h.key]
	// Another owner lets go in its own time, and Flux tries again.
	if old == nil || isSame(old, r.object) || old.Owner == nil || r.object.Owner == nil || old.Owner.ID() != r.object.Owner.ID() {
		return ""
	}
	switch deletion := g.change.Deletion(old); {
	case deletion != nil && deletion.Cause == cluster.Reinstalled:
	case g.change.After(old) == nil && !g.change.HiddenInHead(old):
		return fmt.Sprintf("%s is still taken by %s, which can only be deleted after this apply", h.what, old)
	case r.ByFlux:
		return fmt.Sprintf("%s is still taken by %s, since Flux tries all objects before it changes one", h.what, old)
	}
	return ""
}

// nodePortsLink stands in for the allocator of node ports, which knows no protocols.
func (c *check) nodePortsLink() link {
	ports := c.newRegistry("", "Service", nodePortsOf)
	if ports == nil {
		return nil
	}
	return func(_ context.Context, r *request) error {
		if r.GVK != serviceKind || r.unsent {
			return nil
		}
		for _, h := range ports.holds(r.object) {
			if detail := ports.clash(r, h); detail != "" {
				r.refuse(model.Fault{Problem: model.Problem{Path: h.path, Kind: model.Duplicate, Detail: detail}})
			}
		}
		return nil
	}
}

func nodePortsOf(service *model.Object) (holds []hold) {
	if kind := model.Text(service.Manifest, "spec", "type"); kind != "NodePort" && kind != "LoadBalancer" {
		return nil
	}
	for _, field := range []string{"spec.ports[].nodePort", "spec.healthCheckNodePort"} {
		for path, value := range cluster.Select(service.Manifest, field) {
			if formOf(value) == whole && !isZero(value) {
				holds = append(holds, hold{fmt.Sprint(value), fmt.Sprint("node port ", value), slices.Clone(path)})
			}
		}
	}
	return holds
}

// nginxWebhook is the webhook of one installation of ingress-nginx.
type nginxWebhook struct {
	object   *model.Object
	criteria admissionv1.MatchResources
}

// ingressesLink stands in for the webhook of ingress-nginx, which gives a host and path to one Ingress
// (checkOverlap in its internal/ingress/controller/controller.go).
func (c *check) ingressesLink() link {
	webhooks := c.nginxWebhooks()
	if len(webhooks) == 0 {
		return nil
	}
	byDefault := model.Text(c.defaultClass(networkingv1.GroupName, "IngressClass"), "metadata", "name")
	classOf := func(ingress *model.Object) string {
		return cmp.Or(model.Text(ingress.Manifest, "spec", "ingressClassName"),
			model.Text(ingress.Manifest, "metadata", "annotations", "kubernetes.io/ingress.class"), byDefault)
	}
	routes := c.newRegistry(networkingv1.GroupName, "Ingress", func(ingress *model.Object) []hold {
		return routesOf(ingress, classOf(ingress))
	})
	return func(_ context.Context, r *request) error {
		if r.GVK != ingressKind || r.unsent || routes == nil {
			return nil
		}
		webhook, isServed := webhooks[classOf(r.object)]
		if !isServed || c.matches(&webhook.criteria, r) != yes {
			return nil
		}
		for i, h := range routes.holds(r.object) {
			denial := model.Denial{
				Object: r.object, Policy: webhook.object, Path: h.path, Expression: h.key, Message: routes.clash(r, h), Denies: true,
			}
			if i > 0 {
				denial.Assumes = assume(model.AssumesOutside, "ingress-nginx is newer than 1.13.3, which checks only the first path")
			}
			if denial.Message != "" {
				r.answers.Denials = append(r.answers.Denials, denial)
				break
			}
		}
		return nil
	}
}

// nginxWebhooks has the webhook of each class that ingress-nginx serves. Where there are several classes,
// it is the one that comes with the class.
func (c *check) nginxWebhooks() map[string]nginxWebhook {
	classes := slices.DeleteFunc(slices.Clone(c.OfKind(networkingv1.GroupName, "IngressClass")), func(class *model.Object) bool {
		return !strings.Contains(model.Text(class.Manifest, "spec", "controller"), "nginx")
	})
	byClass := map[string]nginxWebhook{}
	for _, object := range c.OfKind(admissionGroup, "ValidatingWebhookConfiguration") {
		for _, webhook := range model.List(object.Manifest, "webhooks") {
			if model.Text(webhook, "name") != "validate.nginx.ingress.kubernetes.io" {
				continue
			}
			criteria, isReadable := engine.CriteriaOf(webhook)
			for _, class := range classes {
				if isReadable && (len(classes) == 1 || class.Owner == object.Owner) {
					byClass[class.Name] = nginxWebhook{object, criteria}
				}
			}
		}
	}
	return byClass
}

// routesOf leaves out a canary, which shares the host and path of another Ingress by design.
func routesOf(ingress *model.Object, class string) (holds []hold) {
	if model.Field(ingress.Manifest, "metadata", "annotations", "nginx.ingress.kubernetes.io/canary") != nil {
		return nil
	}
	for i, rule := range model.List(ingress.Manifest, "spec", "rules") {
		for j, route := range model.List(rule, "http", "paths") {
			if model.Field(route, "backend", "service") == nil {
				continue
			}
			path, host := cmp.Or(model.Text(route, "path"), "/"), cmp.Or(model.Text(rule, "host"), "_")
			what := fmt.Sprintf("the path %s of the host %s", path, host)
			key := strings.Join([]string{class, what, model.Text(route, "pathType")}, " ")
			holds = append(holds, hold{key, what, model.Path{"spec", "rules", i, "http", "paths", j}})
		}
	}
	return holds
}
