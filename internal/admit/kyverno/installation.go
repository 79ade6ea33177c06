package kyverno

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// installation is how Kyverno is set up in a cluster.
type installation struct {
	// settings is the data of its ConfigMap, and flags are those of its admission controller, or nil.
	settings map[string]any
	flags    map[string]string
	webhook  registrationv1.MatchResources
}

// chartSettings is the data of the ConfigMap that Kyverno's chart makes of its values, as far as it exempts.
func chartSettings(namespace string, values map[string]any) map[string]any {
	joined := func(format string, list []any) (text string) {
		for _, item := range list {
			text += fmt.Sprintf(format, item)
		}
		return text
	}
	filters, isGiven := values["resourceFilters"].([]any)
	if !isGiven {
		filters = []any{
			"[*/*,kube-system,*]", "[*/*,kube-public,*]", "[*/*,kube-node-lease,*]",
			"[Event,*,*]", "[Node,*,*]", "[APIService,*,*]", "[ReplicaSet,*,*]",
		}
	}
	settings := map[string]any{"resourceFilters": joined("%v", slices.Concat(filters, model.List(values, "resourceFiltersInclude"))) +
		joined("[*/*,%v,*]", slices.Concat(model.List(values, "resourceFiltersIncludeNamespaces"), []any{namespace}))}
	for _, key := range []string{"excludeGroups", "excludeUsernames", "excludeRoles", "excludeClusterRoles"} {
		settings[key] = joined("%v,", model.List(values, key))
	}
	for _, key := range []string{"webhooks", "matchConditions"} {
		if data, err := json.Marshal(values[key]); err == nil {
			settings[key] = string(data)
		}
	}
	return settings
}

// findInstallation reads Kyverno's ConfigMap, or else the values of its release, or else takes the chart's defaults.
func findInstallation(x *cluster.Index) *installation {
	in := &installation{settings: chartSettings("kyverno", nil)}
	for _, owner := range x.Cluster.Owners {
		spec := owner.Object.Manifest["spec"]
		if owner.Release != nil && cmp.Or(model.Text(spec, "chart", "spec", "chart"), owner.Name) == "kyverno" {
			values := model.Map(owner.Release.Values, "config")
			if values == nil {
				values = model.Map(spec, "values", "config")
			}
			in.settings = chartSettings(cmp.Or(model.Text(spec, "targetNamespace"), owner.Namespace), values)
		}
	}
	var settings *model.Object
	for _, deployment := range x.OfKind("apps", "Deployment") {
		for _, container := range model.List(deployment.Manifest, "spec", "template", "spec", "containers") {
			if model.Text(container, "name") == "kyverno" {
				in.flags, settings = flagsOf(container), x.Find("", "ConfigMap", deployment.Namespace, configMapOf(container))
			}
		}
	}
	for _, object := range x.OfKind("", "ConfigMap") {
		data := model.Map(object.Manifest, "data")
		if settings == nil && (data["resourceFilters"] != nil || data["webhooks"] != nil) && strings.Contains(object.Name, "kyverno") {
			settings = object
		}
	}
	if settings != nil {
		in.settings = model.Map(settings.Manifest, "data")
	}
	// Older versions have a list of one. Kyverno takes one that does not parse as empty.
	webhooks := strings.Trim(model.Text(in.settings, "webhooks"), "[] \n")
	if json.Unmarshal([]byte(webhooks), &in.webhook) != nil {
		in.webhook = registrationv1.MatchResources{}
	}
	return in
}

func flagsOf(container any) map[string]string {
	flags := map[string]string{}
	for _, argument := range model.List(container, "args") {
		name, value, _ := strings.Cut(strings.TrimLeft(model.Text(argument), "-"), "=")
		flags[name] = value
		if !strings.Contains(model.Text(argument), "=") {
			flags[name] = "true"
		}
	}
	return flags
}

func configMapOf(container any) string {
	for _, variable := range model.List(container, "env") {
		if model.Text(variable, "name") == "INIT_CONFIG" {
			return model.Text(variable, "value")
		}
	}
	return "kyverno"
}

// policyOf joins one form of a policy with the settings and exceptions that bear on it.
func policyOf(x *cluster.Index, object *model.Object, spec any) engine.Policy {
	in := cluster.Derived(x, func() *installation { return findInstallation(x) })
	program := map[string]any{
		"kind": object.Kind, "spec": spec, "settings": in.settings,
		"controllers": model.Field(object.Manifest, "metadata", "annotations", "pod-policies.kyverno.io/autogen-controllers"),
		"ignoresErrors": in.flags["forceFailurePolicyIgnore"] == "true" ||
			cmp.Or(model.Text(spec, "webhookConfiguration", "failurePolicy"), model.Text(spec, "failurePolicy")) == "Ignore",
	}
	name := object.Name
	if object.Kind == "Policy" || strings.HasPrefix(object.Kind, "Namespaced") {
		program["namespace"], name = object.Namespace, object.Namespace+"/"+name
	}
	var exceptions []any
	for _, exception := range x.OfKind(object.Group(), "PolicyException") {
		fields := model.Map(exception.Manifest, "spec")
		var rules []any
		for _, entry := range model.List(fields, "exceptions") {
			if model.Text(entry, "policyName") == name {
				rules = append(rules, model.List(entry, "ruleNames")...)
			}
		}
		isNamed := rules != nil || slices.ContainsFunc(model.List(fields, "policyRefs"), func(ref any) bool {
			return model.Text(ref, "name") == object.Name && model.Text(ref, "kind") == object.Kind
		})
		if isNamed && in.takesExceptionsFrom(exception.Namespace) {
			exceptions = append(exceptions, model.Set(fields, model.PathOf("ruleNames"), rules))
		}
	}
	program["exceptions"] = exceptions
	return engine.Policy{Object: object, Program: program, Webhook: &in.webhook}
}

// takesExceptionsFrom is true where Kyverno is not rendered, since whoever writes an exception has switched them on.
func (in *installation) takesExceptionsFrom(namespace string) bool {
	enabled, only := in.flags["enablePolicyException"], in.flags["exceptionNamespace"]
	return in.flags == nil || model.IsUnknown(enabled+only) || enabled == "true" && (only == "" || only == "*" || only == namespace)
}
