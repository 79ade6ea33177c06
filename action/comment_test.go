package action_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User struct {
		Login string `json:"login"`
		Type  string `json:"type"`
	} `json:"user"`
}

// mockAPI has the comments of pull request 7.
type mockAPI struct {
	mu       sync.Mutex
	comments []comment
	readOnly bool
	// login is empty for a workflow's token, which writes as a bot.
	login string
}

func (m *mockAPI) add(login, body string) {
	c := comment{ID: len(m.comments) + 1, Body: body}
	if c.User.Login, c.User.Type = login, "User"; login == "" {
		c.User.Login, c.User.Type = "github-actions[bot]", "Bot"
	}
	m.comments = append(m.comments, c)
}

func (m *mockAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	status, answer := m.answer(r)
	w.WriteHeader(status)
	must(w.Write(must(json.Marshal(answer))))
}

func (m *mockAPI) answer(r *http.Request) (int, any) {
	var sent comment
	route := r.Method + " " + strings.TrimPrefix(r.URL.Path, "/repos/team/fleet/issues")
	switch {
	case r.Header.Get("Authorization") != "Bearer job-token":
		return http.StatusUnauthorized, nil
	case route == "GET /user" && m.login != "":
		return http.StatusOK, map[string]string{"login": m.login}
	case route == "GET /7/comments":
		page := must(strconv.Atoi(r.FormValue("page")))
		return http.StatusOK, append([]comment{}, m.comments[min(100*(page-1), len(m.comments)):min(100*page, len(m.comments))]...)
	case r.Method == http.MethodGet || m.readOnly:
		return http.StatusForbidden, nil
	case json.NewDecoder(r.Body).Decode(&sent) != nil || len(sent.Body) > 65536:
		return http.StatusUnprocessableEntity, nil
	case route == "POST /7/comments":
		m.add(m.login, sent.Body)
		return http.StatusCreated, nil
	default:
		m.comments[must(strconv.Atoi(strings.TrimPrefix(route, "PATCH /comments/")))-1].Body = sent.Body
		return http.StatusOK, nil
	}
}

// run does the job with the comment switched on.
func (m *mockAPI) run(t *testing.T, j job) *result {
	t.Helper()
	server := httptest.NewServer(m)
	defer server.Close()
	j.inputs, j.env = map[string]string{"comment": "true"}, map[string]string{"GITHUB_API_URL": server.URL}
	return j.run(t)
}

func TestOneCommentIsKeptUpToDate(t *testing.T) {
	t.Parallel()
	faulty, repaired := newHistory(t, fragileHook).pullRequest(t), newHistory(t, harmless).pullRequest(t)
	for _, login := range []string{"", "release-account"} {
		api := &mockAPI{login: login}
		api.run(t, faulty).expect(t, true)
		if len(api.comments) != 1 || !strings.Contains(api.comments[0].Body, "hook-zero-backoff") {
			t.Fatalf("got %+v", api.comments)
		}

		// Someone else's copies of the comment fill the first page.
		body := api.comments[0].Body
		api.comments = nil
		for range 100 {
			api.add("visitor", body)
		}
		api.add(login, body)
		api.run(t, repaired).expect(t, false)
		if last := api.comments[100].Body; len(api.comments) != 101 || api.comments[0].Body != body || !strings.Contains(last, "0 errors") {
			t.Errorf("got %d comments, and its own is:\n%s", len(api.comments), last)
		}
	}
}

func TestForkWithAReadOnlyToken(t *testing.T) {
	t.Parallel()
	api := &mockAPI{readOnly: true}
	r := api.run(t, newHistory(t, harmless).pullRequest(t))
	r.expect(t, false, "::notice title=gitlint::no comment was written")
	if !strings.Contains(r.summary, "0 errors") || strings.Contains(r.log, "job-token") {
		t.Errorf("the log:\n%s\nthe summary:\n%s", r.log, r.summary)
	}
}

func TestLongReportIsCutForTheCommentOnly(t *testing.T) {
	t.Parallel()
	const count = 250
	j := newHistory(t, func(t *testing.T, dir string) {
		t.Helper()
		var waivers strings.Builder
		for i := range count {
			fmt.Fprintf(&waivers, "# gitlint:ignore %s-%03d why\n", strings.Repeat("x", 200), i)
		}
		app := filepath.Join(dir, "apps/search.yaml")
		write(t, app, read(app)+waivers.String())
	}).pullRequest(t)
	api := &mockAPI{}
	r := api.run(t, j)
	r.expect(t, false)
	if len(api.comments) != 1 || !strings.Contains(api.comments[0].Body, "remove it\n\nMore findings are in") {
		t.Errorf("got %d comments:\n%.1000s", len(api.comments), r.log)
	}
	if n := strings.Count(r.summary, "`ignore-unused`"); n != count {
		t.Errorf("the summary has %d findings", n)
	}
}
