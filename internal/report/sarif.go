package report

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// GitHub code scanning's limits.
const (
	maxSARIFResults     = 25_000
	maxSARIFDescription = 1024
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
	Properties struct {
		Coverage model.Coverage `json:"coverage"`
	} `json:"properties"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version,omitempty"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID            string    `json:"id"`
	Short         sarifText `json:"shortDescription"`
	Full          sarifText `json:"fullDescription"`
	Help          sarifText `json:"help"`
	Configuration struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
	Properties struct {
		Tags []string `json:"tags,omitempty"`
	} `json:"properties"`
}

type sarifText struct {
	Text     string `json:"text"`
	Markdown string `json:"markdown,omitempty"`
}

type sarifResult struct {
	RuleID       string            `json:"ruleId"`
	RuleIndex    int               `json:"ruleIndex"`
	Level        string            `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations"`
	Related      []sarifLocation   `json:"relatedLocations,omitempty"`
	Fingerprints map[string]string `json:"partialFingerprints"`
	Properties   struct {
		Clusters []string           `json:"clusters,omitempty"`
		Assumes  []model.Assumption `json:"assumes,omitempty"`
	} `json:"properties"`
}

type sarifLocation struct {
	ID       int `json:"id,omitempty"`
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
	Message *sarifText `json:"message,omitempty"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

// sarifOf leaves out suppressed findings, which GitHub would show as open alerts.
func sarifOf(r *model.Report, o Options) sarifLog {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Properties.Coverage = r.Coverage
	driver := sarifDriver{Name: "gitlint", Version: o.Version, Rules: []sarifRule{}}
	index := map[string]int{}
	declare := func(rule model.Rule) int {
		if _, found := index[rule.Name]; !found {
			index[rule.Name] = len(driver.Rules)
			driver.Rules = append(driver.Rules, sarifRuleOf(rule))
		}
		return index[rule.Name]
	}
	for _, rule := range o.Rules {
		declare(rule)
	}
	findings := worstFirst(r.Findings)
	ids := identities(findings)
	for i, f := range findings[:min(len(findings), maxSARIFResults)] {
		result := sarifResultOf(f)
		result.RuleIndex = declare(model.Rule{Name: f.Rule, Severity: f.Severity})
		// GitHub's own key, primaryLocationLineHash, is left for its uploader to fill in.
		result.Fingerprints = map[string]string{"gitlint/v1": ids[i]}
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver = driver
	return sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}

func sarifRuleOf(rule model.Rule) sarifRule {
	title := cmp.Or(rule.Title, rule.Name)
	description := cmp.Or(rule.Description, title)
	s := sarifRule{
		ID:    rule.Name,
		Short: sarifText{Text: clip(title, maxSARIFDescription)},
		Full:  sarifText{Text: clip(description, maxSARIFDescription)},
		Help:  sarifText{Text: description + "\nRun: gitlint explain " + rule.Name, Markdown: rule.Page},
	}
	s.Configuration.Level = sarifLevel(rule.Severity)
	s.Properties.Tags = withoutEmpty([]string{rule.Category})
	return s
}

func sarifResultOf(f model.Finding) sarifResult {
	result := sarifResult{RuleID: f.Rule, Level: sarifLevel(f.Severity)}
	result.Locations = []sarifLocation{sarifLocationOf(f.Location)}
	result.Properties.Clusters, result.Properties.Assumes = f.Clusters, f.Assumes
	// In a message, "[text](target)" is a link.
	unlink := strings.NewReplacer("](", "] (")
	intro, help := []string{f.Message, subject(f), clusterList(f.Clusters)}, []string{advice(f), f.AcceptAdvice}
	lines := withoutEmpty(slices.Concat(intro, each(f.Elsewhere, seeElsewhere), assumptions(f), help))
	text := unlink.Replace(strings.Join(lines, "\n"))
	for i, related := range f.Related {
		location := sarifLocationOf(related.Location)
		label := unlink.Replace(cmp.Or(related.Label, place(related.Location)))
		location.ID, location.Message = i+1, &sarifText{Text: label}
		result.Related = append(result.Related, location)
		// GitHub shows a related place only where the message links to it.
		label = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(label)
		text += fmt.Sprintf("\nsee [%s](%d)", label, location.ID)
	}
	result.Message.Text = cmp.Or(text, f.Rule)
	return result
}

func sarifLocationOf(at model.Position) sarifLocation {
	var location sarifLocation
	parts := strings.Split(fileOf(at), "/")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(url.PathEscape(part), ":", "%3A") // A colon would end a scheme.
	}
	location.Physical.Artifact.URI = strings.Join(parts, "/")
	line, column := max(at.Line, 1), max(at.Column, 1)
	location.Physical.Region = sarifRegion{line, column, line, max(at.EndColumn, column+1)}
	return location
}

func sarifLevel(severity model.Severity) string {
	if severity == model.Error || severity == model.Warning {
		return string(severity)
	}
	return "note"
}
