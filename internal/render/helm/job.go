package helm

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// job is one render of a release, for an install and, where that can differ, an upgrade.
type job struct {
	Request
	loaded *loadedChart
	ask    func(question string) *reply
	// served has the answers about APIs.
	served map[string]bool

	result Result
	// chart has its dependencies resolved and its templates instrumented.
	chart *chart.Chart
	// ownAPIs come from CRDs that the release has applied by the time that it renders.
	ownAPIs []string
	// readsAllAPIs is true where a template does more with the list of APIs than to ask it.
	readsAllAPIs bool
	// crds are the large ones that it met. precomputedMore is true where it did work that others can reuse.
	crds            map[cache.Key]*crdSpec
	precomputedMore bool
}

// phaseOutput is the output of one phase.
type phaseOutput struct {
	objects []Object
	idle    []IdlePatch
	texts   []string
	funcs   *templateFuncs
}

// render fills in the job's result. An error is the release's failure.
func (j *job) render() (err error) {
	if j.loaded.failure != nil {
		return j.loaded.failure
	}
	j.result.Parts = memo.Parts{}
	j.result.ChartName, j.result.ChartVersion = j.loaded.chart.Name(), j.loaded.chart.Metadata.Version
	j.chart, err = resolve(j.loaded, j.Request)
	if err != nil {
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
	j.serve(install.objects)
	if !j.InstallOnly && j.upgradeMayDiffer(install) {
		last, err = j.phase(model.Upgrade, install.objects)
		if err != nil {
			failure := manifest.FailureOf(err)
			if failure.Cause != causeLookup {
				failure.Message = "the install renders, but every upgrade fails: " + failure.Message
				return failure
			}
			unknown := Unknown{model.Warning, "only the install was checked: " + failure.Message, failure.Help}
			j.result.Unknown = append(j.result.Unknown, unknown)
			last = install
		}
	}
	j.result.Objects, j.result.Idle = append(crds, j.merge(install, last)...), idleInBoth(install.idle, last.idle)
	for i, object := range j.result.Objects {
		j.result.Objects[i].Digest = cache.Digest(map[string]any(object.Body))
	}
	if j.Only == "" {
		j.result.RecordBytes = j.recordBytes(last.texts)
		printsMapping := func(text string) bool { return strings.Contains(text, model.PrintedMapping) }
		j.result.MayPrintMapping = slices.ContainsFunc(slices.Concat(install.texts, last.texts), printsMapping)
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

func (j *job) upgradeMayDiffer(install *phaseOutput) bool {
	return install.funcs.readPhase || install.funcs.wouldFind(install.objects) ||
		slices.ContainsFunc(j.result.Unserved, func(api string) bool { return slices.Contains(j.ownAPIs, api) })
}

// resolve applies what source-controller and Helm do to a chart before they render it.
func resolve(l *loadedChart, request Request) (*chart.Chart, error) {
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
		c.Values, err = mergeValuesFiles(c, request.ValuesFiles)
		if err != nil {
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

func (j *job) phase(phase model.Phase, installed []Object) (*phaseOutput, error) {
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
	if err == nil && keepsNulls(j.HelmVersion) {
		values["Values"], err = coalesceWithNulls(j.chart, j.Values)
	}
	if err != nil {
		return nil, &manifest.Failure{Message: manifest.Shorten(err.Error()), Path: model.PathOf("spec", "values")}
	}
	values["Capabilities"] = capabilities
	if phase == model.Install && !j.SkipSchema {
		coalesced, _ := values["Values"].(common.Values)
		if err := j.validate(coalesced); err != nil {
			return nil, err
		}
	}
	if wanted := j.chart.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, capabilities.KubeVersion.String()) {
		return nil, &manifest.Failure{Cause: CauseKubeVersion, Message: fmt.Sprintf("the chart needs Kubernetes %s, not %s", wanted, j.KubeVersion)}
	}
	funcs := newTemplateFuncs(j, installed)
	files, err := renderTemplates(j.chart, values, funcs)
	for _, query := range funcs.missed {
		if query.Name == "" || err != nil {
			j.result.Missed = append(j.result.Missed, query.asked())
		}
	}
	if err != nil {
		return nil, funcs.failure(err)
	}
	rendered := &phaseOutput{funcs: funcs}
	return rendered, j.postRender(files, rendered)
}

// capabilities is Helm's own, with a list of APIs that notes what it is asked. A render then
// depends on those answers alone, and is shared by clusters with different CRDs.
type capabilities struct {
	*common.Capabilities
	APIVersions apiVersions
}

// apiVersions must be a list of strings for templates, so it cannot refer to its job.
type apiVersions []string

// running is the one job that this worker is busy with.
var running *job

// Has is what templates call.
func (apiVersions) Has(api string) bool { return running.serves(api) }

func (j *job) capabilities() (*capabilities, error) {
	kube, err := common.ParseKubeVersion(j.KubeVersion)
	if err != nil {
		return nil, fmt.Errorf("the Kubernetes version: %w", err)
	}
	caps := &capabilities{Capabilities: common.DefaultCapabilities.Copy(), APIVersions: apiVersions{"v1"}}
	// Against a cluster, unlike in `helm template`, a suffix such as -eks-1 takes part in range checks.
	caps.KubeVersion, caps.HelmVersion.Version = common.KubeVersion{Version: kube.Version, Major: kube.Major, Minor: kube.Minor}, j.HelmVersion
	if j.readsAllAPIs {
		caps.APIVersions = slices.Concat(j.ask(askAllAPIs).APIs, j.ownAPIs)
	}
	caps.Capabilities.APIVersions = common.VersionSet(caps.APIVersions)
	return caps, nil
}

func (j *job) serves(api string) bool {
	if slices.Contains(j.ownAPIs, api) {
		return true
	}
	served, asked := j.served[api]
	if !asked {
		served = j.ask(askAPI + api).Found
		j.served[api] = served
		if !served {
			j.result.Unserved = append(j.result.Unserved, api)
		}
	}
	return served
}

var (
	templatePlace = regexp.MustCompile(`[^\s(/:]+/((?:charts/[^\s/]+/)*templates/[^:\n]+):(\d+)(?::\d+)?`)
	ownMessage    = regexp.MustCompile(`(?s)^execution error at \([^)]*\): (.*)`)
	parseMessage  = regexp.MustCompile(`(?s)^parse error at \([^)]*\): (.*)`)
	lastFrame     = regexp.MustCompile(`(?s).*executing "[^"]*" at <(.*?)>:\s+(.*)`)
	addedCall     = regexp.MustCompile(`\(` + funcText + ` ([^()]*)\)|\{\{gitlint\w+[^}]*\}\}`)
)

// failure keeps the innermost cause of Helm's message, which repeats for each include.
func (f *templateFuncs) failure(err error) *manifest.Failure {
	text, failure := err.Error(), &manifest.Failure{}
	if places := templatePlace.FindAllStringSubmatch(text, -1); places != nil {
		place := places[len(places)-1]
		if strings.HasPrefix(text, "execution error") {
			place = places[0]
		}
		if line, err := strconv.Atoi(place[2]); err == nil {
			failure.File, failure.Line = place[1], line
		}
	}
	if own := ownMessage.FindStringSubmatch(text); own != nil {
		text, failure.Cause = own[1], CauseRefused
	} else if parsed := parseMessage.FindStringSubmatch(text); parsed != nil {
		text, failure.Cause = parsed[1], CauseChart
	} else if frame := lastFrame.FindStringSubmatch(text); frame != nil {
		text = fmt.Sprintf("%s (at %s)", strings.TrimSpace(frame[2]), frame[1])
	}
	failure.Message = manifest.Shorten(addedCall.ReplaceAllString(strings.ReplaceAll(text, funcLookupAny, "lookup"), "$1"))
	// A template that fails after it looked in vain for an object may work on the cluster.
	if wanted := f.lookedUpInVain(); wanted != "" {
		failure.Unchecked, failure.Cause = true, causeLookup
		failure.Message += " (the template looked up " + wanted + ", which only the cluster can answer)"
		failure.Help = "list a stand-in for that object under the cluster's `externals` in .gitlint.yaml"
	}
	return failure
}

// lookedUpInVain names what the running template looked up and did not find, or is empty. That leaves out an
// install's search for the release's own objects, which no cluster has yet.
func (f *templateFuncs) lookedUpInVain() string {
	for _, query := range f.missed {
		isOwn := query.template == f.template && (query.file == f.file || strings.HasSuffix(f.template, "/"+query.file))
		switch {
		case !isOwn, !f.isUpgrade && strings.HasPrefix(query.Name, f.job.Name):
		case query.Name == "":
			return "every " + query.Kind
		default:
			return query.String()
		}
	}
	return ""
}
