package cluster

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/model"
)

// madeBy lists what controllers make from an object, and what it makes if it is a Job.
func (t *tables) madeBy(object *model.Object) []Provider {
	var made []Provider
	top := t.readerOf(object)
	products, _ := rowsFor(t.makers, object)
	for _, product := range products {
		for _, item := range top.fields(cmp.Or(product.Each, ".")) {
			made = append(made, top.at(item).products(product)...)
		}
	}
	switch {
	case object.Is("", "Secret") || object.Is("", "ConfigMap"):
		annotations := model.Map(object.Stored(), "metadata", "annotations")
		made = append(made, t.copies(Provider{ID: IDOf(object.Ref), Object: object}, annotations)...)
	case object.Is("batch", "Job") || object.Is("batch", "CronJob") || object.Is("", "Pod"):
		made = append(made, t.madeByCommands(object)...)
	}
	return made
}

func (r rowReader) products(row model.Product) []Provider {
	if !r.allows(row.Conditions) {
		return nil
	}
	kind := schema.ParseGroupKind(r.first(row.Kind))
	if row.APIVersion != "" {
		kind.Group = model.Ref{APIVersion: r.first(row.APIVersion)}.Group()
	}
	var made []Provider
	for _, namespace := range r.expand(cmp.Or(row.Namespace, "{namespace|=}")) {
		for _, template := range row.Names {
			for _, name := range r.expand(template) {
				product := Provider{ID: idIn(kind, namespace, name), Object: r.object, Made: true, Keys: r.keys(row.Keys)}
				namedByUser := strings.LastIndex(template, "{") == 0 && strings.HasSuffix(template, "}")
				product.Incidental = len(row.Names) > 1 || !namedByUser
				product.Stays = row.Stays != nil && r.allows(*row.Stays)
				if row.OnlyFills != nil && r.allows(*row.OnlyFills) {
					product.OnlyFills, product.Keys = true, nil
				}
				made = append(made, product)
				if row.Annotations == "" {
					continue
				}
				for _, annotations := range r.fields(row.Annotations) {
					made = append(made, r.tables.copies(product, model.Map(annotations.value))...)
				}
			}
		}
	}
	return made
}

func (r rowReader) keys(rows []model.ProductKeys) []string {
	for _, row := range rows {
		var keys []string
		for _, found := range r.fields(row.At) {
			keys = slices.AppendSeq(keys, maps.Keys(model.Map(found.value)))
			if key := scalar(found.value); key != "" {
				keys = append(keys, key)
			}
		}
		if keys != nil && r.allows(row.Conditions) {
			return slices.Sorted(slices.Values(keys))
		}
	}
	return nil
}

// copies is what a replicator makes of an object with these annotations.
func (t *tables) copies(original Provider, annotations map[string]any) []Provider {
	var made []Provider
	for _, row := range t.replicators {
		if !hasAny(annotations, row.Spreads) {
			continue
		}
		for _, namespace := range row.namespaces(annotations) {
			id := idIn(original.ID.GroupKind(), namespace, original.ID.Name)
			made = append(made, Provider{ID: id, Object: original.Object, Made: true, Copy: true})
		}
	}
	return made
}

// plainExpression is a regular expression that a pattern with Any can stand for.
var plainExpression = regexp.MustCompile(`^([a-z0-9-]|\.\*)+$`)

// namespaces lists patterns that cover the namespaces of the copies.
func (r replicator) namespaces(annotations map[string]any) []string {
	at := slices.IndexFunc(r.Within, func(key string) bool { return scalar(annotations[key]) != "" })
	if at < 0 || hasAny(annotations, r.Selects) {
		return []string{Any}
	}
	var patterns []string
	for expression := range strings.SplitSeq(scalar(annotations[r.Within[at]]), ",") {
		expression = strings.Trim(expression, " ^$\n")
		if !plainExpression.MatchString(expression) {
			return []string{Any}
		}
		patterns = append(patterns, strings.ReplaceAll(expression, ".*", Any))
	}
	return patterns
}

// IsFilled reports whether a controller writes data into a Secret or ConfigMap that Git declares.
func IsFilled(object *model.Object) bool {
	metadata := model.Map(object.Stored(), "metadata")
	return slices.ContainsFunc(builtIn().replicators, func(row replicator) bool {
		return hasAny(model.Map(metadata, "annotations"), row.Fills) || hasAny(model.Map(metadata, "labels"), row.Fills)
	})
}

func hasAny(fields map[string]any, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return fields[key] != nil && scalar(fields[key]) != "false" })
}

type commandPattern struct {
	kind            schema.GroupKind
	pattern, unless *regexp.Regexp
}

func compileCommands(rows []command) []commandPattern {
	patterns := make([]commandPattern, len(rows))
	for i, row := range rows {
		patterns[i] = commandPattern{kind: schema.ParseGroupKind(row.Kind), pattern: regexp.MustCompile(row.Pattern)}
		if row.Unless != "" {
			patterns[i].unless = regexp.MustCompile(row.Unless)
		}
	}
	return patterns
}

var namespaceFlag = regexp.MustCompile(`\s(?:-n|--namespace)[= ]["']?([^\s"';]+)`)

func (t *tables) madeByCommands(job *model.Object) []Provider {
	var made []Provider
	for _, pod := range Pods(job) {
		for _, container := range pod.containers {
			var words []string
			for _, word := range slices.Concat(model.List(container, "command"), model.List(container, "args")) {
				words = append(words, scalar(word))
			}
			for line := range strings.Lines(strings.ReplaceAll(strings.Join(words, " "), "\\\n", " ")) {
				made = append(made, t.madeByLine(job, line)...)
			}
		}
	}
	return made
}

func (t *tables) madeByLine(job *model.Object, line string) []Provider {
	var made []Provider
	for _, row := range t.commands {
		for _, match := range row.pattern.FindAllStringSubmatch(line, -1) {
			if row.unless != nil && row.unless.MatchString(line) {
				break
			}
			id := idIn(row.kind, job.Namespace, match[1])
			// A variable nearly always holds the Job's own namespace.
			if flag := namespaceFlag.FindStringSubmatch(line); flag != nil && Settled(flag[1]) {
				id.Namespace = flag[1]
			}
			made = append(made, Provider{ID: id, Object: job, Made: true, Stays: true})
		}
	}
	return made
}

// MakesWorkloads reports whether an object is a custom resource whose controller may start pods for it.
func (x *Index) MakesWorkloads(object *model.Object) bool {
	products, _ := rowsFor(x.tables().makers, object)
	isService := func(product model.Product) bool { return product.Kind == "Service" }
	return x.HasUnknownOperator(object) || slices.ContainsFunc(products, isService)
}

// HasUnknownOperator reports whether an object is a custom resource of which the tables do not say what
// its controller makes.
func (x *Index) HasUnknownOperator(object *model.Object) bool {
	_, builtIn := kube.Scope(object.Group(), object.Kind)
	_, listed := rowsFor(x.tables().makers, object)
	return !builtIn && !listed && !IsFluxGroup(object.Group())
}
