package listen

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/eval/input/process"
)

// Server is a program whose built-in listeners are known.
type Server struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// Images are the last parts of its repositories.
	Images []string `json:"images"`
	// Subcommand must be among the arguments, where one image holds several programs.
	Subcommand string `json:"subcommand"`
	// ConfigFlags name a file that can set the ports.
	ConfigFlags []string `json:"configFlags"`
	// NodeAgent marks a program that is meant to hold its built-in ports on the node.
	NodeAgent bool      `json:"nodeAgent"`
	Listeners []BuiltIn `json:"listeners"`
}

// BuiltIn is one listener of a Server.
type BuiltIn struct {
	Role string `json:"role"`
	// Port is 0 for a listener that is off until it is set.
	Port    int      `json:"port"`
	Address string   `json:"address"`
	Flags   []string `json:"flags"`
	Env     []string `json:"env"`
	// OffWith lists each "--flag=value" and "VARIABLE=value" that switches the listener off.
	OffWith []string `json:"offWith"`
	// Since is the first "major.minor" of the image that has the listener.
	Since string `json:"since"`
}

// NodePort is a port that every node holds.
type NodePort struct {
	Name     string `json:"name"`
	Port     int    `json:"port"`
	Protocol string `json:"protocol"`
	Address  string `json:"address"`
	// ExceptImages are the holder itself, or run in its place.
	ExceptImages []string `json:"exceptImages"`
}

var (
	//go:embed servers.yaml
	serversText []byte
	//go:embed node_ports.yaml
	nodePortsText []byte

	knownServers   = sync.OnceValues(func() ([]Server, error) { return parseTable(serversText, Server.check) })
	knownNodePorts = sync.OnceValues(func() ([]NodePort, error) { return parseTable(nodePortsText, NodePort.check) })
)

// Servers returns the entries of a rule's option, then the built-in ones. The first match wins.
func Servers(option any) ([]Server, error) { return extend(option, knownServers, Server.check) }

// NodePorts returns the entries of a rule's option, then the built-in ones.
func NodePorts(option any) ([]NodePort, error) { return extend(option, knownNodePorts, NodePort.check) }

func extend[T any](option any, builtIn func() ([]T, error), check func(T) error) ([]T, error) {
	text, err := yaml.Marshal(option)
	if err != nil {
		return nil, err
	}
	own, err := parseTable(text, check)
	if err != nil {
		return nil, err
	}
	known, err := builtIn()
	return append(own, known...), err
}

func parseTable[T any](text []byte, check func(T) error) ([]T, error) {
	var entries []T
	if err := yaml.UnmarshalStrict(text, &entries); err != nil {
		for errors.Unwrap(err) != nil { // The outer errors only say that YAML became JSON.
			err = errors.Unwrap(err)
		}
		return nil, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	for i, entry := range entries {
		if err := check(entry); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	return entries, nil
}

func (s Server) check() error {
	if s.Name == "" || len(s.Images) == 0 {
		return errors.New("a server needs a name and images")
	}
	for _, listener := range s.Listeners {
		if listener.Role == "" || listener.Port != 0 && !validPort(listener.Port) {
			return errors.New("a listener needs a role, and a port up to 65535")
		}
		if _, _, ok := (process.Image{Tag: listener.Since}).Version(); !ok && listener.Since != "" {
			return fmt.Errorf("since is %q, not a version such as \"1.16\"", listener.Since)
		}
	}
	return nil
}

func (p NodePort) check() error {
	if p.Name == "" || !validPort(p.Port) {
		return errors.New("a node port needs a name, and a port from 1 to 65535")
	}
	if !slices.Contains([]string{"", "TCP", "UDP", "SCTP"}, p.Protocol) {
		return fmt.Errorf("protocol is %q, not TCP, UDP or SCTP", p.Protocol)
	}
	return nil
}

func validPort(port int) bool { return 0 < port && port <= 65535 }

func (b BuiltIn) existsIn(image process.Image) bool {
	major, minor, tagged := image.Version()
	sinceMajor, sinceMinor, limited := process.Image{Tag: b.Since}.Version()
	return !tagged || !limited || major > sinceMajor || major == sinceMajor && minor >= sinceMinor
}

func (b BuiltIn) isOff(s settings) bool {
	return slices.ContainsFunc(b.OffWith, func(condition string) bool {
		name, value, _ := strings.Cut(condition, "=")
		return slices.ContainsFunc(s.named(name), func(found setting) bool {
			return strings.EqualFold(found.value, value) || !process.Known(found.value)
		})
	})
}
