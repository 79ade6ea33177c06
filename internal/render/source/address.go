package source

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"
)

// mirrored applies the mirror with the longest prefix. A login in the address is the original
// host's, so it is left behind.
func (c *Client) mirrored(address string) string {
	bare := withoutLogin(address)
	best, result := "", address
	for prefix, target := range c.options.Mirrors {
		rest, matches := cutPathPrefix(bare, withoutLogin(prefix))
		if matches && cmp.Or(cmp.Compare(len(prefix), len(best)), strings.Compare(best, prefix)) > 0 {
			best, result = prefix, strings.TrimRight(target, "/")+rest
		}
	}
	return result
}

// cutPathPrefix matches whole path segments only: https://a.test is no prefix of https://a.test.b.
func cutPathPrefix(address, prefix string) (rest string, matches bool) {
	prefix = strings.TrimRight(prefix, "/")
	rest, matches = strings.CutPrefix(address, prefix)
	return rest, matches && prefix != "" && (rest == "" || rest == ".git" || rest[0] == '/' || rest[0] == '?')
}

func withoutLogin(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		return address
	}
	authority := rest
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		authority = rest[:end]
	}
	return scheme + "://" + rest[strings.LastIndex(authority, "@")+1:]
}

// origin is the scheme, host and port, which together own a credential.
func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443", "ssh": "22"}[u.Scheme])
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}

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
	if match := scpAddress.FindStringSubmatch(address); match != nil {
		spelled = "ssh://" + match[1] + "/" + match[2]
	}
	location, err := url.Parse(spelled)
	if err != nil || !gitScheme.MatchString(spelled) ||
		!plainHost.MatchString(location.Hostname()) {
		return gitRemote{}, refusal
	}
	// ssh may paste the user's name into a ProxyCommand.
	if location.Scheme == "ssh" && !plainUser.MatchString(location.User.Username()) {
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

func describe(address, from string) string {
	if from == address {
		return address
	}
	return fmt.Sprintf("%s by its mirror %s", address, from)
}

// parseWebURL does not pass on the parser's error, which quotes the URL with its login.
func parseWebURL(address string) (*url.URL, error) {
	location, err := url.Parse(address)
	if err != nil || location.Host == "" || location.Scheme != "http" && location.Scheme != "https" {
		return nil, lasting("this is not an http:// or https:// URL")
	}
	return location, nil
}

var (
	scpAddress = regexp.MustCompile(`^(\w[\w.-]*@\w[\w.-]*):([\w~/].*)$`)
	gitScheme  = regexp.MustCompile(`^(https?|ssh)://`)
	plainHost  = regexp.MustCompile(`^[\w:][\w.:-]*$`)
	plainUser  = regexp.MustCompile(`^(\w[\w.@+-]*)?$`)
)
