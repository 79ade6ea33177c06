package model

import (
	"slices"
	"strings"
)

// Labels has a name for people for each cluster whose own name says nothing. Text shows the label.
// What programs read and what is stored has the name.
type Labels map[string]string

// Of gives a cluster's label, or else its name. A remote cluster's begins with its hub's.
func (l Labels) Of(cluster string) string {
	for name, label := range l {
		if rest, found := strings.CutPrefix(cluster, name); found && (rest == "" || rest[0] == '/') {
			return label + rest
		}
	}
	return cluster
}

// Name is the reverse of Of.
func (l Labels) Name(label string) string {
	reverse := Labels{}
	for name, known := range l {
		reverse[known] = name
	}
	return reverse.Of(label)
}

// Labelled is the report as people read it.
func (r *Report) Labelled() *Report {
	labelled := *r
	for _, findings := range []*[]Finding{&labelled.Findings, &labelled.Suppressed, &labelled.Fixed} {
		*findings = slices.Clone(*findings)
		for i, f := range *findings {
			(*findings)[i].Clusters = slices.Clone(f.Clusters)
			for k, name := range f.Clusters {
				(*findings)[i].Clusters[k] = r.Labels.Of(name)
			}
		}
	}
	return &labelled
}
