package helm

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	fluxchartutil "github.com/fluxcd/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// job is one render of a release, for an install and, where that can differ, an upgrade.
type job struct {
	Request
	loaded *loaded
	ask    func(question string) *answer
	// served has the answers about APIs.
	served map[string]bool

	result Result
	// chart has its dependencies resolved and its templates instrumented.
	chart *chart.Chart
	// ownAPIs come from CRDs that the release has applied by the time that it renders.
	ownAPIs []string
	// readsAllAPIs is true where a template does more with the list of APIs than to ask it.
	readsAllAPIs bool
	// crds are the large ones that it met. laidGroundwork is true where it had to work some groundwork out.
	crds           map[cache.Key]*crdSpec
	laidGroundwork bool
}

// pass is the output of one phase.
type pass struct {
	objects []Object
	idle    []IdlePatch
	texts   []string
	funcs   *standIns
}

func (j *job) render() *Result {
	running, j.result.Parts = j, memo.Parts{}
	j.result.ChartName, j.result.ChartVersion = j.loaded.chart.Name(), j.loaded.chart.Metadata.Version
	if err := j.renderPhases(); err != nil {
		j.result.Failure = manifest.FailureOf(err)
	}
	for i, object := range j.result.Objects {
		j.result.Objects[i].Digest = cache.Digest(map[string]any(object.Body))
	}
	return &j.result
}

func (j *job) renderPhases() error {
	var err error
	if j.chart, err = resolve(j.loaded, j.Request); err != nil {
		return err
	}
	crds, err := j.crdFolder()
	if err != nil {
		return err
	}
	j.serve(crds)
	j.instrumentTemplates()
	install, err := j.phase(model.Install, nil)
	if err != nil {
		return err
	}
	last := install
	if j.serve(install.objects); !j.InstallOnly && j.upgradeMayDiffer(install) {
		if last, err = j.phase(model.Upgrade, install.objects); err != nil {
			failure := *manifest.FailureOf(err)
			if failure.Cause != causeLookup {
				failure.Message = "the install renders, but every upgrade fails: " + failure.Message
				return &failure
			}
			j.result.Unknown = append(j.result.Unknown, Unknown{model.Warning, "only the install was checked: " + failure.Message, failure.Help})
			last = install
		}
	}
	j.result.Objects, j.result.Idle = append(crds, j.merge(install, last)...), idleInBoth(install.idle, last.idle)
	if j.Only == "" {
		j.result.RecordBytes = j.recordBytes(last.texts)
		j.result.MayPrintMapping = slices.ContainsFunc(slices.Concat(install.texts, last.texts), func(text string) bool { return strings.Contains(text, model.PrintedMapping) })
	}
	return nil
}

func (j *job) serve(objects []Object) {
	for _, object := range objects {
		if manifest.IsCRD(object.Body) {
			j.ownAPIs = append(j.ownAPIs, manifest.ServedAPIs(object.Body)...)
		}
	}
}

func (j *job) upgradeMayDiffer(install *pass) bool {
	return install.funcs.readPhase || install.funcs.wouldFind(install.objects) ||
		slices.ContainsFunc(j.result.Unserved, func(api string) bool { return slices.Contains(j.ownAPIs, api) })
}

// resolve applies what source-controller and Helm do to a chart before they render it.
func resolve(l *loaded, request Request) (*chart.Chart, error) {
	c := copyChart(l.chart)
	if c.Metadata.Type == "library" {
		return nil, manifest.Failuref("a library chart cannot be installed")
	}
	if err := stampVersion(c.Metadata, request); err != nil {
		return nil, err
	}
	if len(request.ValuesFiles) > 0 {
		if !slices.ContainsFunc(c.Raw, func(file *common.File) bool { return file.Name == chartutil.ValuesfileName }) {
			return nil, &manifest.Failure{
				Path: model.Path{"valuesFiles"}, Help: "add a values.yaml to the chart; it may be empty",
				Message: "source-controller writes valuesFiles over the chart's values.yaml, and this chart has none",
			}
		}
		var err error
		if c.Values, err = mergeValuesFiles(c, request.ValuesFiles); err != nil {
			return nil, err
		}
	}
	if err := chartutil.ProcessDependencies(c, model.Clone(request.Values)); err != nil {
		return nil, &manifest.Failure{Message: "the chart's dependencies: " + manifest.Shorten(err.Error()), Path: model.PathOf("spec", "values")}
	}
	return c, nil
}

func stampVersion(metadata *chart.Metadata, request Request) error {
	version, err := semver.NewVersion(metadata.Version)
	if err != nil {
		return manifest.Failuref("the chart's version %q is not valid", metadata.Version)
	}
	if tagged, err := semver.NewVersion(strings.Replace(request.Tag, "_", "+", 1)); err == nil && !tagged.Equal(version) {
		return manifest.Failuref("the artifact's tag %s is not the chart's version %s, which helm-controller refuses", request.Tag, metadata.Version)
	}
	if request.VersionSuffix == "" {
		return nil
	}
	stamped, err := version.SetMetadata(request.VersionSuffix)
	if err != nil {
		return manifest.Failuref("the chart's version cannot end in +%s: %v", request.VersionSuffix, err)
	}
	metadata.Version = stamped.String()
	return nil
}

func mergeValuesFiles(c *chart.Chart, files []ValuesFile) (map[string]any, error) {
	merged := map[string]any{}
	for i, file := range files {
		data, found := file.Data, file.Outside
		for _, own := range slices.Concat(c.Raw, c.Files) {
			if !found && own.Name == path.Clean(file.Name) {
				data, found = own.Data, true
			}
		}
		field := model.Path{"valuesFiles", i}
		if !found {
			if file.Optional {
				continue
			}
			return nil, &manifest.Failure{Path: field, Message: "the values file " + file.Name + " does not exist"}
		}
		if problem := yamlpos.CheckLimits(data); problem != nil {
			return nil, &manifest.Failure{Path: field, Message: file.Name + ": " + problem.Message, Unchecked: true}
		}
		values, err := common.ReadValues(data)
		if err != nil {
			return nil, &manifest.Failure{Path: field, Message: "the values file " + file.Name + " is not valid: " + Explain(data)}
		}
		merged = fluxchartutil.MergeMaps(merged, values)
	}
	return merged, nil
}

// Explain says why a text is no set of values, without quoting it.
func Explain(data []byte) string {
	if problem := yamlpos.Check(data); problem != nil {
		return fmt.Sprintf("line %d: %s", problem.Line, problem.Message)
	}
	return "it is not a mapping"
}

func (j *job) phase(phase model.Phase, installed []Object) (*pass, error) {
	capabilities, err := j.capabilities()
	if err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{Name: j.Name, Namespace: j.Namespace, Revision: 1, IsInstall: true}
	if phase == model.Upgrade {
		options.Revision, options.IsInstall, options.IsUpgrade = 2, false, true
	}
	// Templates may change their values, and Helm's own schema check follows file: and http: references.
	values, err := util.ToRenderValuesWithSchemaValidation(j.chart, model.Clone(j.Values), options, nil, true)
	if err != nil {
		return nil, &manifest.Failure{Message: manifest.Shorten(err.Error()), Path: model.PathOf("spec", "values")}
	}
	values["Capabilities"] = capabilities
	if phase == model.Install && !j.SkipSchema {
		coalesced, _ := values["Values"].(common.Values)
		if err := j.validate(j.chart, coalesced, nil); err != nil {
			return nil, err
		}
	}
	if wanted := j.chart.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, capabilities.KubeVersion.String()) {
		return nil, &manifest.Failure{Cause: CauseKubeVersion, Message: fmt.Sprintf("the chart needs Kubernetes %s, not %s", wanted, j.KubeVersion)}
	}
	funcs := newStandIns(j, installed)
	files, err := engine.Engine{CustomTemplateFuncs: funcs.all()}.RenderWithContext(context.Background(), j.chart, values)
	if err != nil {
		return nil, j.templateFailure(err, funcs)
	}
	rendered := &pass{funcs: funcs}
	return rendered, j.postRender(files, rendered)
}

// CauseKubeVersion marks a chart that refuses the cluster's version of Kubernetes.
const CauseKubeVersion = "kube-version"
