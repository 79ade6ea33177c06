package model

import "testing"

func TestLikeness(t *testing.T) {
	for _, c := range []struct {
		word, other string
		want        Likeness
	}{
		{"certmanager", "cert-manager", Typo},
		{"Replicas", "replicas", Typo},
		{"postgers", "postgres", Typo},
		{"redi", "redis", Typo},
		{"db-1", "db-2", OneSlip},
		{"pg-ro", "pg-rw", OneSlip},
		{"app-a-b", "app-b-a", OneSlip},
		{"nane", "name", OneSlip},
		{"persistanse", "persistence", TwoSlips},
		{"env", "envs2", Similar},
		{"storageClass", "storageClassName", Similar},
		{"cpu", "gpu", Unlike},
		{"port", "host", Unlike},
	} {
		if got, _ := likeness(c.word, c.other, Similar); got != c.want {
			t.Errorf("%s and %s: got grade %d, want %d", c.word, c.other, got, c.want)
		}
		if got := IsTypo(c.word, c.other); got != (c.want == Typo) {
			t.Errorf("IsTypo(%s, %s) = %v", c.word, c.other, got)
		}
	}
}

func TestNearMissPicksTheNearest(t *testing.T) {
	candidates := []string{"resource", "resourcez", "resources", "sources"}
	if got := NearMiss("Resources", candidates, OneSlip); got != "resources" {
		t.Errorf("got %q", got)
	}
	if got := NearMiss("recourses", candidates[3:], TwoSlips); got != "" {
		t.Errorf("got %q, want none", got)
	}
}
