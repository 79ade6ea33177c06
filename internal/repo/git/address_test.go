package git

import "testing"

func TestSpellingsOfOneRepository(t *testing.T) {
	t.Parallel()
	repositories := [][]string{
		{"https://git.example.test/team/fleet", "ssh://git@git.example.test:22/Team/fleet.git", "git@git.example.test:team/fleet.git", "https://user@git.example.test/team/fleet/"},
		{"https://git.example.test/team/fleet-apps"},
		{"https://other.example.test/team/fleet"},
		{"https://dev.example.test/org/project/_git/fleet", "ssh://git@ssh.dev.example.test/v3/org/project/fleet"},
	}
	seen := map[string]bool{}
	for _, urls := range repositories {
		for _, url := range urls {
			if RepositoryID(url) != RepositoryID(urls[0]) || seen[RepositoryID(url)] {
				t.Errorf("%s is taken as %s", url, RepositoryID(url))
			}
		}
		seen[RepositoryID(urls[0])] = true
	}
}

func TestLinePage(t *testing.T) {
	t.Parallel()
	for remote, want := range map[string]string{
		"git@github.com:Team/Apps.git":                    "https://github.com/Team/Apps/blob/main/a%20b/c%23.yaml#L7",
		"https://x:token@github.com/team/apps":            "https://github.com/team/apps/blob/main/a%20b/c%23.yaml#L7",
		"ssh://git@gitlab.example.test:2222/a/b/apps.git": "https://gitlab.example.test/a/b/apps/-/blob/main/a%20b/c%23.yaml#L7",
		"https://git.example.test/team/apps":              "",
		"../apps":                                         "",
	} {
		if got := LinePage(WebAddress(remote), "main", "a b/c#.yaml", 7); got != want {
			t.Errorf("%s: got %q, want %q", remote, got, want)
		}
	}
}
