package source

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"
)

// gitRemote is a URL that is safe to hand to git.
type gitRemote struct {
	address, host, origin string
}

// parseGitURL admits only what leads over the network. Git would read other text as an option, a
// program to run (ext::) or a path on this machine.
func parseGitURL(address string) (gitRemote, error) {
	refusal := lasting("gitlint fetches Git repositories only from https://, http://, ssh:// and user@host:path URLs").
		withHelp("for a repository on this machine, name its folder under sources: in .gitlint.yaml")
	if strings.ContainsFunc(address, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\\' }) {
		return gitRemote{}, refusal
	}
	spelled := address
	if match := regexp.MustCompile(`^(\w[\w.-]*@\w[\w.-]*):([\w~/].*)$`).FindStringSubmatch(address); match != nil {
		spelled = "ssh://" + match[1] + "/" + match[2]
	}
	location, err := url.Parse(spelled)
	if err != nil || !regexp.MustCompile(`^(https?|ssh)://`).MatchString(spelled) ||
		!regexp.MustCompile(`^[\w:][\w.:-]*$`).MatchString(location.Hostname()) {
		return gitRemote{}, refusal
	}
	// ssh may paste the user's name into a ProxyCommand.
	if location.Scheme == "ssh" && !regexp.MustCompile(`^(\w[\w.@+-]*)?$`).MatchString(location.User.Username()) {
		return gitRemote{}, refusal
	}
	return gitRemote{address: address, host: location.Host, origin: origin(location)}, nil
}

// submoduleURL resolves a URL in .gitmodules, which may be relative to that of its repository.
func submoduleURL(parent, address string) string {
	if !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	if location, err := url.Parse(parent); err == nil && location.Host != "" {
		return location.JoinPath(address).String()
	}
	host, dir, _ := strings.Cut(parent, ":")
	return host + ":" + path.Join(dir, address)
}

func isCommitID(text string) bool {
	return len(text) == 40 && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}
