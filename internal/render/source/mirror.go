package source

import (
	"cmp"
	"net"
	"net/url"
	"strings"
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
