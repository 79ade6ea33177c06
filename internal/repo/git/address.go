package git

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

var remoteURL = regexp.MustCompile(`(?i)^(?:[a-z+]+://)?(?:[^@/]*@)?(?:ssh\.|altssh\.|www\.)?([^:/]+)(?::\d+/|[:/])/*(.*?)(?:\.git)?/*$`)

// RepositoryID is equal for the spellings of one repository's URL. It is the host and the path, without a login.
func RepositoryID(remote string) string {
	parts := remoteURL.FindStringSubmatch(strings.ToLower(remote))
	if parts == nil {
		return remote
	}
	// Azure DevOps and Bitbucket Server add a segment for one protocol only.
	path := strings.TrimPrefix(strings.TrimPrefix(strings.Replace(parts[2], "/_git/", "/", 1), "v3/"), "scm/")
	return parts[1] + "/" + path
}

// WebAddress is a repository's home page. It is empty unless the host's name shows that it is GitHub or GitLab.
func WebAddress(remote string) string {
	parts := remoteURL.FindStringSubmatch(remote)
	if parts == nil {
		return ""
	}
	host := strings.ToLower(parts[1])
	if !strings.HasPrefix(host, "github.") && !strings.HasPrefix(host, "gitlab.") {
		return ""
	}
	return "https://" + url.PathEscape(host) + "/" + escapedPath(parts[2])
}

// LinePage is the web page of a file's line, below a repository's home page. It is empty without one.
func LinePage(home, revision, file string, line int) string {
	if home == "" || revision == "" {
		return ""
	}
	blob := "/blob/"
	if strings.HasPrefix(home, "https://gitlab.") {
		blob = "/-/blob/" // GitLab also takes the shorter form, so a host with another name works too.
	}
	page := home + blob + escapedPath(revision+"/"+file)
	if line > 0 {
		page += fmt.Sprint("#L", line)
	}
	return page
}

func escapedPath(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return strings.Join(parts, "/")
}
