package locate

import (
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
func (t *tracer) inSource(at model.Place, text string) []model.Elsewhere {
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
	there := Revision{Locator: New(source.Files), Cluster: t.cluster, Rerenderer: t.rerenderer}.tracer(t.ctx)
	there.writers = map[*model.Object][]model.Writer{at.Object: writers}
	found, foreign := there.lastWriter(at.Object, there.lastChanged(at.Object, at.Path))
	if foreign || found.file == "" {
		return nil
	}
	line := there.position(found, text)
	return []model.Elsewhere{{
		Label: writtenHere, Repository: source.Ref.String(), Location: line,
		URL: git.LinePage(git.WebAddress(source.Remote), source.Revision, line.File, line.Line),
	}}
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
func (s *search) outOfFleet(finding *model.Finding, v model.Verdict) {
	note := func(label string, at model.Position) {
		at.File = strings.TrimPrefix(at.File, model.FleetDir+"/")
		there := model.Elsewhere{Label: label, Repository: model.FleetDir, Location: at}
		finding.Elsewhere = append(finding.Elsewhere, there)
	}
	if model.InFleet(finding.Location.File) {
		note(writtenHere, finding.Location)
		s.moveTo(finding, s.outsideFleet(finding.Related, v))
		isSame := func(related model.Related) bool { return related.Location == finding.Location }
		finding.Related = slices.DeleteFunc(finding.Related, isSame)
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
}

// outsideFleet is the line of the repository that has most to do with a verdict in the fleet: one that the change
// wrote or removed, else one that takes part.
func (s *search) outsideFleet(related []model.Related, v model.Verdict) model.Position {
	var lines []model.Position
	for _, other := range related {
		lines = append(lines, other.Location)
	}
	if object := v.At.Object; object != nil && object.File != "" && !model.InFleet(object.File) && !v.At.InBase {
		own := s.head.lineOf(model.Place{Object: object, Path: model.PathOf("kind")})
		lines = append(lines, own.Position) // The fleet patches the object.
	}
	lines = slices.DeleteFunc(lines, func(at model.Position) bool { return model.InFleet(at.File) })
	near := append(s.filesBehind(v.At.Object), s.filesBehind(v.Subject)...)
	for _, at := range v.Related {
		near = append(near, s.filesBehind(at.Object)...)
	}
	near = slices.DeleteFunc(near, func(file string) bool { return file == "" || model.InFleet(file) })
	switch changed := s.changedLine(v, lines, near); {
	case changed != nil:
		return *changed
	case len(lines) > 0:
		return lines[0]
	case len(near) > 0:
		return model.Position{File: near[0]}
	}
	return model.Position{}
}

// filesBehind lists an object's file or template, and then what it reads, if it is an owner.
func (s *search) filesBehind(object *model.Object) []string {
	if object == nil {
		return nil
	}
	files := []string{object.File}
	if isFromChart(object) && object.Owner.Release.Chart.Dir != "" {
		dir := object.Owner.Release.Chart.Dir
		files = append(files, path.Join(dir, object.Template), path.Join(dir, "values.yaml"))
	}
	if owner := cluster.Of(s.Head.Cluster).Owner(cluster.IDOf(object.Ref)); owner != nil {
		files = append(files, owner.Files...)
	}
	return files
}

// changedLine picks a line of the change: its likely cause, one of lines, one in the files near, or any. It is nil
// without a base.
func (s *search) changedLine(v model.Verdict, lines []model.Position, near []string) *model.Position {
	if s.Base.Cluster == nil {
		return nil
	}
	for _, line := range lines {
		if s.changeTo(line.File) != nil {
			return &line
		}
	}
	if line := s.cause(v); line != nil && !model.InFleet(line.File) {
		return line
	}
	if line := s.editIn(near, nil); line != nil || len(lines) > 0 {
		return line
	}
	var read []string
	for _, owner := range slices.Concat(s.Head.Cluster.Owners, s.Base.Cluster.Owners) {
		read = append(read, owner.Files...)
	}
	read = slices.DeleteFunc(read, model.InFleet)
	if line := s.editIn(read, nil); line != nil {
		return line
	}
	for _, name := range read {
		if s.changeTo(name) != nil {
			return &model.Position{File: name, Line: 1, Column: 1} // The change only deletes files.
		}
	}
	return nil
}
