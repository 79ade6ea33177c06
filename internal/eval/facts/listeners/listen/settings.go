package listen

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// setting is a flag or an environment variable.
type setting struct {
	// name has the dashes of a flag.
	name, value string
	// path leads from the container to the field with the value.
	path model.Path
}

func (s setting) isFlag() bool { return strings.HasPrefix(s.name, "-") }

func (s setting) is(name string) bool { return keyOf(s.name) == keyOf(name) }

// keyOf ignores the number of a flag's dashes, as Go's flag package does.
func keyOf(name string) string {
	if strings.HasPrefix(name, "-") {
		return "-" + strings.TrimLeft(name, "-")
	}
	return name
}

// settings is how a container configures its main program.
type settings struct {
	all   []setting
	words []string
	// byName has all by their keys, and addresses the address that a flag gives to each role.
	byName    map[string][]setting
	addresses map[string]string
	// hiddenFlags and hiddenEnv are true where there may be more than Git shows.
	hiddenFlags, hiddenEnv bool
}

func (s settings) named(name string) []setting { return s.byName[keyOf(name)] }

// first returns the setting that wins among names, which are in order of precedence.
func (s settings) first(names ...string) (setting, bool) {
	for _, name := range names {
		if found := s.named(name); len(found) > 0 {
			return found[len(found)-1], true
		}
	}
	return setting{}, false
}

func readSettings(c shell.Container) settings {
	env, trace := c.Environment(), c.Trace()
	s := settings{words: trace.Main().Words, hiddenFlags: trace.Partial, hiddenEnv: env.Partial}
	arguments := indexArguments(c.Arguments(env))
	for i := 1; i < len(s.words); i++ {
		word := s.words[i]
		name, value, joined := strings.Cut(word, "=")
		s.hiddenFlags = s.hiddenFlags || !shell.Known(name)
		if !strings.HasPrefix(word, "-") {
			continue
		}
		path := arguments.pathOf(word, name, 0)
		if !joined {
			if value = "true"; i+1 < len(s.words) && !strings.HasPrefix(s.words[i+1], "-") {
				i++
				value, path = s.words[i], arguments.pathOf(word, name, 1)
			}
		}
		s.all = append(s.all, setting{name, value, path})
	}
	for _, name := range slices.Sorted(maps.Keys(env.Variables)) {
		s.all = append(s.all, setting{name, env.Variables[name].Value, env.Variables[name].Path})
	}
	s.byName, s.addresses = map[string][]setting{}, boundAddresses(s.all)
	for _, found := range s.all {
		s.byName[keyOf(found.name)] = append(s.byName[keyOf(found.name)], found)
	}
	return s
}

// argumentIndex has a container's arguments, with the places of each value.
type argumentIndex struct {
	all    []shell.Argument
	places map[string][]int
}

func indexArguments(all []shell.Argument) argumentIndex {
	places := map[string][]int{}
	for i, argument := range all {
		places[argument.Value] = append(places[argument.Value], i)
	}
	return argumentIndex{all, places}
}

// pathOf finds the argument that lies offset after a word, or the script that names the flag.
func (a argumentIndex) pathOf(word, flag string, offset int) model.Path {
	for _, i := range slices.Backward(a.places[word]) {
		if i+offset < len(a.all) {
			return a.all[i+offset].Path
		}
	}
	if i := slices.IndexFunc(a.all, func(script shell.Argument) bool { return strings.Contains(script.Value, flag) }); i >= 0 {
		return a.all[i].Path
	}
	return nil
}

// NodeAddress stands for an address that is known only at run time, which on the host network is
// the node's own.
const NodeAddress = "node"

// parseAddress reads "8080", ":8080" or "host:8080". Port 0 means that nothing listens on a fixed port.
func parseAddress(text string) (address string, port int, ok bool) {
	if slices.Contains([]string{"", "false", "off", "none", "disabled"}, text) {
		return "", 0, true
	}
	colon := strings.LastIndex(text, ":")
	port, err := strconv.Atoi(text[colon+1:])
	if err != nil || port > 65535 {
		return "", 0, false
	}
	host := text[:max(colon, 0)]
	if _, rest, hasScheme := strings.Cut(host, "://"); hasScheme {
		host = rest
	}
	return NormalAddress(host), max(port, 0), true
}

// NormalAddress spells "all addresses" as "", and anything but an IP address as NodeAddress.
func NormalAddress(host string) string {
	host = strings.Trim(host, "[]")
	ip, err := netip.ParseAddr(host)
	switch {
	case host == "" || host == "*" || ip.IsUnspecified():
		return ""
	case host == "localhost":
		return "127.0.0.1"
	case err != nil:
		return NodeAddress
	default:
		return ip.String()
	}
}

// Overlap reports whether listeners on two addresses keep each other from one port.
func Overlap(a, b string) bool { return a == "" || b == "" || a == b }
