package model

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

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

func TestIsTypoAgreesWithTheGrades(t *testing.T) {
	random, typos := rand.New(rand.NewPCG(1, 2)), 0
	part := func() string {
		text := make([]byte, random.IntN(5))
		for i := range text {
			text[i] = "aabB1-"[random.IntN(6)]
		}
		return string(text)
	}
	for range 20_000 {
		a, b := "data"+part()+"base", "data"+part()+"base"
		grade, _ := likeness(a, b, Typo)
		want := a != b && grade == Typo
		if IsTypo(a, b) != want {
			t.Fatalf("%q and %q: want %t", a, b, want)
		}
		if want {
			typos++
		}
	}
	if typos == 0 {
		t.Error("no pair was a typo")
	}
}

func TestNamesThatDifferByATypoShareAKey(t *testing.T) {
	const letters = "abcAB12-._é"
	random, alphabet, typos := rand.New(rand.NewPCG(1, 2)), []rune(letters), 0
	word := func(length int) []rune {
		runes := make([]rune, length)
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return runes
	}
	for range 50_000 {
		name := word(3 + random.IntN(8))
		at := random.IntN(len(name) - 1)
		a, b := string(name), string(slices.Concat(name[:at], word(random.IntN(3)), name[at+random.IntN(3):]))
		if !IsTypo(a, b) {
			continue
		}
		typos++
		if !slices.ContainsFunc(TypoKeys(a), func(key uint64) bool { return slices.Contains(TypoKeys(b), key) }) {
			t.Fatalf("%q and %q share no key", a, b)
		}
	}
	if typos < 1000 {
		t.Errorf("only %d pairs were typos", typos)
	}
	if keys := TypoKeys(strings.Repeat("ab", 50_000)); len(keys) != 1 {
		t.Errorf("a text that is too long for a name has %d keys", len(keys))
	}
}
