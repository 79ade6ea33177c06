package kustomize

import (
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

// layout writes random kustomizations whose objects have few names, and say where they come from.
type layout struct {
	*rand.Rand
	repo files
}

func (l layout) oneOf(choices ...string) string { return choices[l.IntN(len(choices))] }

func (l layout) write(dir, header string, depth int) {
	name := func() string { return l.oneOf("a", "ab", "b", "c", "d", "e", "f", "g") }
	const touch = `'[{"op": "add", "path": "/data/touched", "value": "yes"}]'`
	var resources []string
	last := name()
	for i := range 1 + l.IntN(2) {
		if entry := fmt.Sprint("base", i); depth > 0 && l.IntN(2) == 0 {
			l.write(path.Join(dir, entry), "", depth-1)
			resources = append(resources, entry)
			continue
		}
		file := fmt.Sprintf("%s/%d.yaml", dir, i)
		object := func() string {
			last = name()
			return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {from: %s}}", last, file)
		}
		l.repo[file] = l.oneOf(object(), object()+"\n---\n"+object(), "{apiVersion: v1, kind: List, items: ["+object()+"]}\n---\n"+object())
		resources = append(resources, path.Base(file))
	}
	file, target := dir+"/kustomization.yaml", "target: {name: "+name()+"}"
	l.repo[file] = header + "resources: [" + strings.Join(resources, ", ") + "]\n" +
		l.oneOf("", "namespace: "+name()+"\n", "namePrefix: "+name()+"\n", "nameSuffix: "+name()+"\n") +
		l.oneOf("", "", fmt.Sprintf("configMapGenerator: [{name: %s, behavior: %s, literals: [from=%s]}]\n", name(), l.oneOf("create", "create", "replace"), file)) +
		l.oneOf("", "", "labels: [{pairs: {tier: "+l.oneOf("a", "b")+"}}]\n") +
		l.oneOf("", "", "patchesJson6902: [{target: {name: '"+name()+".*'}, patch: "+touch+"}]\n") +
		l.oneOf("", "", "",
			"patches: [{target: {"+l.oneOf("name: '.*"+name()+"'", "namespace: "+name(), "namespace: default", "labelSelector: tier!=a", "kind: Secret")+"}, patch: "+touch+"}]\n",
			"patches: [{"+target+", patch: "+touch+"}]\n",
			"patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: "+last+"}}'}]\n",
			"patches: [{"+target+", patch: '{kind: ConfigMap, metadata: {name: any}, $patch: delete}'}]\n",
			"patches: [{"+target+`, patch: '[{"op": "replace", "path": "/metadata/name", "value": "renamed"}]'}]`+"\n")
	if depth > 0 && l.IntN(3) == 0 {
		l.write(dir+"/part", component, 0)
		l.repo[file] += "components: [part]\n"
	}
}

func TestEachObjectIsFoundInItsFile(t *testing.T) {
	random, built := rand.New(rand.NewPCG(3, 4)), 0
	for range 400 {
		l := layout{random, files{}}
		l.write("app", l.oneOf("", "", "", "sortOptions: {order: legacy}\n"), 2)
		result := attempt(t, newBuilder(), l.repo, "")
		if result.Failure == nil {
			built++
		}
		for _, object := range result.Objects {
			if want := model.Text(map[string]any(object.Body), "data", "from"); object.File != want || object.Generated != strings.HasSuffix(want, "kustomization.yaml") {
				t.Fatalf("%s is said to come from %s, not %s, in %s", model.RefOf(object.Body), object.File, want, asJSON(t, l.repo))
			}
		}
	}
	if built < 100 {
		t.Errorf("only %d layouts build", built)
	}
}

func TestForecastEqualsWhatKustomizeSelects(t *testing.T) {
	random, predictions := rand.New(rand.NewPCG(5, 6)), 0
	for range 400 {
		l := layout{random, files{}}
		l.write("app", "", 2)
		request := requestFor(t, l.repo, "")
		built, err := newBuilder().Build(t.Context(), request)
		check(t, err)
		if len(built.Objects) == 0 || built.Objects[0].Writers == nil {
			continue
		}
		predictions++
		marked, err := newBuilder().remembered(t.Context(), request, true)
		check(t, err)
		if marked.Failure != nil {
			t.Fatal(marked.Failure, asJSON(t, l.repo))
		}
		for i, object := range built.Objects {
			wantJSON(t, object.Writers, asJSON(t, marked.Objects[i].Writers))
		}
		j := &job{workerRequest: workerRequest{Dir: request.Dir}, files: newMounts(request.Artifact, nil)}
		output, _, _ := j.output(nil)
		if probed := j.idlePatches(output, func(patch) bool { return false }); probed != nil {
			wantJSON(t, built.Idle, asJSON(t, probed))
		}
		if t.Failed() {
			t.Fatal(asJSON(t, l.repo))
		}
	}
	if predictions < 100 {
		t.Errorf("only %d predictions", predictions)
	}
}

func TestOriginsOfGeneratedAndPatchedObjects(t *testing.T) {
	const base = "base/kustomization.yaml"
	for name, test := range map[string]struct {
		repo files
		want string
	}{
		"merged into a file":    {files{top: "resources: [a.yaml]\nconfigMapGenerator: [{name: a, behavior: merge}]", "app/a.yaml": configMap("a", "")}, "app/a.yaml false"},
		"merged into a base's":  {files{top: "resources: [../base]\nconfigMapGenerator: [{name: a, behavior: merge}]", base: "configMapGenerator: [{name: a}]"}, base + " true"},
		"a generator's plugin":  {files{top: "generators: [g.yaml]", "app/g.yaml": "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: a}}"}, "app/g.yaml true"},
		"beside a local config": {files{"app/a.yaml": configMap("a", "  annotations: {config.kubernetes.io/local-config: 'true'}"), "app/b.yaml": configMap("ab", "")}, "app/b.yaml false"},
		"annotations replaced": {files{
			top: "resources: [a.yaml]\n" + `patches: [{target: {name: a}, patch: '[{"op": "add", "path": "/metadata/annotations", "value": {}}]'}]`, "app/a.yaml": configMap("a", ""),
		}, "app/a.yaml false"},
	} {
		result := attempt(t, newBuilder(), test.repo, "")
		if len(result.Objects) != 1 || fmt.Sprint(result.Objects[0].File, " ", result.Objects[0].Generated) != test.want {
			t.Errorf("%s: got %+v, want %s", name, result, test.want)
		}
	}
}

// A build that tracks origins takes minutes for a few hundred patches.
func TestDeletionsAndSortingNeedNoSecondBuild(t *testing.T) {
	request := requestFor(t, files{
		top:                    "resources: [../x, ../z]\nsortOptions: {order: legacy}\npatches: [{target: {namespace: x}, patch: '{kind: ConfigMap, metadata: {name: any}, $patch: delete}'}]",
		"x/kustomization.yaml": "resources: [a.yaml]\nnamespace: x", "x/a.yaml": configMap("a", ""),
		"z/kustomization.yaml": "resources: [a.yaml]\nnamespace: z\nsecretGenerator: [{name: s}]", "z/a.yaml": configMap("a", ""),
	}, "")
	j := &job{workerRequest: workerRequest{Dir: request.Dir}, files: newMounts(request.Artifact, nil)}
	_, bodies, failure := j.output(nil)
	if failure != nil {
		t.Fatal(failure)
	}
	j.files.lastRead = "nothing"
	found, _ := j.origins(bodies)
	wantJSON(t, []string{artifactName(found[0].file), artifactName(found[1].file), j.files.lastRead}, `["z/a.yaml","z/kustomization.yaml","nothing"]`)
}
