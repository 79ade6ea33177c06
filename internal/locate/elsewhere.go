package locate

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

const writtenHere = "written here"

// inSource finds the line of another source that writes a field. It shows no text of that line.
func (t *tracer) inSource(at model.Place) []model.Elsewhere {
	if at.Object == nil {
		return nil
	}
	var source *model.Source
	writers := slices.DeleteFunc(slices.Clone(t.writersOf(at.Object)), func(w model.Writer) bool { return w.Source == nil })
	for i, w := range writers {
		source, writers[i].File = w.Source, w.SourceFile
	}
	if source == nil {
		return nil
	}
	locator := &Locator{files: &files{repo: source.Files}}
	there := Revision{Locator: locator, Cluster: t.cluster, Rerenderer: writtenBy{t.rerenderer, at.Object, writers}}.tracer(t.ctx)
	found, foreign := there.lastWriter(at.Object, there.lastChanged(at.Object, at.Path))
	if foreign || found.file == "" {
		return nil
	}
	line := there.position(found, at.Text)
	return []model.Elsewhere{{
		Label: writtenHere, Repository: source.Ref.String(), Location: line,
		URL: git.LinePage(git.WebAddress(source.Remote), source.Revision, line.File, line.Line),
	}}
}

// writtenBy knows the writers of one object only.
type writtenBy struct {
	model.Rerenderer
	object  *model.Object
	writers []model.Writer
}

// Writers implements model.Rerenderer.
func (w writtenBy) Writers(_ context.Context, object *model.Object) ([]model.Writer, error) {
	if object != w.object {
		return nil, nil
	}
	return w.writers, nil
}

// templateInSource is the template of a finding, where its chart is a folder of another source.
func templateInSource(object *model.Object, template *model.Template) []model.Elsewhere {
	if template == nil || !isFromChart(object) || strings.HasPrefix(template.File, "charts/") {
		return nil
	}
	source, chart := object.Owner.Source, object.Owner.Release.Chart
	if chart.Dir != "" || source == nil || source.Kind != "GitRepository" && source.Kind != "Bucket" || chart.PickedAt.Object == nil {
		return nil
	}
	dir, _ := chart.PickedAt.Path.Get(chart.PickedAt.Object.Manifest)
	line := model.Position{File: path.Join(tree.Clean(model.Text(dir)), template.File), Line: template.Line}
	return []model.Elsewhere{{Label: "the chart's template", Repository: source.String(), Location: line}}
}

// outOfFleet leaves no place of a finding, and no edit, in the fleet's files. Those places become Elsewhere,
// with model.FleetDir for the repository.
func (c *Change) outOfFleet(ctx context.Context, finding *model.Finding, v model.Verdict) error {
	note := func(label string, at model.Position) {
		at.File = strings.TrimPrefix(at.File, model.FleetDir+"/")
		finding.Elsewhere = append(finding.Elsewhere, model.Elsewhere{Label: label, Repository: model.FleetDir, Location: at})
	}
	if model.InFleet(finding.Location.File) {
		note(writtenHere, finding.Location)
		line, err := c.outsideFleet(ctx, finding.Related, v)
		if err != nil {
			return err
		}
		finding.Location, finding.Excerpt = line.Position, line.Excerpt
		finding.Related = slices.DeleteFunc(finding.Related, func(r model.Related) bool { return r.Location == line.Position })
	}
	finding.Related = slices.DeleteFunc(finding.Related, func(related model.Related) bool {
		if model.InFleet(related.Location.File) {
			note(related.Label, related.Location)
			return true
		}
		return false
	})
	if fix := finding.Fix; fix != nil {
		edits := fix.Edits
		if fix.Suggestion != nil {
			edits = fix.Suggestion.Edits
		}
		if slices.ContainsFunc(edits, func(edit model.Edit) bool { return model.InFleet(edit.File) }) {
			finding.Fix = &model.Fix{Description: fix.Description + ", in the fleet", ValuesKey: fix.ValuesKey}
		}
	}
	return nil
}

// outsideFleet is the line of the repository that has most to do with a verdict in the fleet: one that the change
// wrote or removed, else one that takes part.
func (c *Change) outsideFleet(ctx context.Context, related []model.Related, v model.Verdict) (Line, error) {
	var lines []model.Position
	for _, other := range related {
		lines = append(lines, other.Location)
	}
	var near []string
	objects := []*model.Object{v.At.Object, v.Subject}
	for _, at := range v.Related {
		objects = append(objects, at.Object)
	}
	for _, object := range slices.DeleteFunc(objects, func(object *model.Object) bool { return object == nil }) {
		near = append(near, c.filesBehind(object)...)
	}
	if object := v.At.Object; object != nil && object.File != "" && !model.InFleet(object.File) && !v.At.InBase {
		own, err := c.Head.lineOf(ctx, model.Place{Object: object, Path: model.PathOf("kind")})
		if err != nil {
			return Line{}, err
		}
		lines = append(lines, own.Position) // The fleet patches the object.
	}
	lines = slices.DeleteFunc(lines, func(at model.Position) bool { return model.InFleet(at.File) })
	near = slices.DeleteFunc(near, func(file string) bool { return file == "" || model.InFleet(file) })
	at, err := c.changedLine(ctx, v, lines, near)
	switch {
	case err != nil:
		return Line{}, err
	case at != nil:
	case len(lines) > 0:
		at = &lines[0]
	case len(near) > 0:
		at = &model.Position{File: near[0]}
	default:
		return Line{}, nil
	}
	line, err := c.Head.lineOf(ctx, model.Place{File: at.File, Line: at.Line, Column: at.Column})
	if at.EndColumn > 0 {
		line.Position = *at
	}
	return line, err
}

// filesBehind lists an object's file or template, and then what it reads, if it is an owner.
func (c *Change) filesBehind(object *model.Object) []string {
	files := []string{object.File}
	if isFromChart(object) && object.Owner.Release.Chart.Dir != "" {
		dir := object.Owner.Release.Chart.Dir
		files = append(files, path.Join(dir, object.Template), path.Join(dir, "values.yaml"))
	}
	if owner := cluster.Of(c.Head.Cluster).Owner(cluster.IDOf(object.Ref)); owner != nil {
		files = append(files, owner.Files...)
	}
	return files
}

// changedLine picks a line of the change: its likely cause, one of lines, one in the files near, or any. It is nil
// without a base.
func (c *Change) changedLine(ctx context.Context, v model.Verdict, lines []model.Position, near []string) (*model.Position, error) {
	if c.Base.Cluster == nil {
		return nil, nil
	}
	for _, line := range lines {
		if file, err := c.Files.File(line.File); file != nil || err != nil {
			return &line, err
		}
	}
	if line, err := c.cause(ctx, v); line != nil && !model.InFleet(line.File) || err != nil {
		return line, err
	}
	if line, err := c.editIn(near, nil); line != nil || err != nil || len(lines) > 0 {
		return line, err
	}
	var read []string
	for _, owner := range slices.Concat(c.Head.Cluster.Owners, c.Base.Cluster.Owners) {
		read = append(read, slices.DeleteFunc(slices.Clone(owner.Files), model.InFleet)...)
	}
	if line, err := c.editIn(read, nil); line != nil || err != nil {
		return line, err
	}
	for _, name := range read {
		if file, err := c.Files.File(name); file != nil || err != nil {
			return &model.Position{File: name, Line: 1, Column: 1}, err // The change only deletes files.
		}
	}
	return nil, nil
}
