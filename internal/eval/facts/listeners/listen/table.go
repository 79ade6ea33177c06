package listen

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// Server is a program whose built-in listeners are known.
type Server struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// Images are the last parts of its repositories. A final * stands for any ending.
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
	// OnWith lists those of which one must be there, for a listener that is off by default.
	OnWith []string `json:"onWith"`
	// Since is the first version of the image that has the listener, and FlagsSince the first that
	// takes its flags.
	Since      string `json:"since"`
	FlagsSince string `json:"flagsSince"`
	// Uncommon marks a port that few other programs take.
	Uncommon bool `json:"uncommon"`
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

	// Servers has the programs whose ports are known. The first match wins.
	Servers = facts.Table("servers", serversText, Server.check)
	// NodePorts has the ports that every node holds.
	NodePorts = facts.Table("node-ports", nodePortsText, NodePort.check)
)

func (s Server) check() error {
	if s.Name == "" || len(s.Images) == 0 {
		return errors.New("a server needs a name and images")
	}
	for _, listener := range s.Listeners {
		if listener.Role == "" || listener.Port != 0 && !validPort(listener.Port) {
			return errors.New("a listener needs a role, and a port up to 65535")
		}
		for _, since := range []string{listener.Since, listener.FlagsSince} {
			if _, _, ok := (shell.Image{Tag: since}).Version(); !ok && since != "" {
				return fmt.Errorf("since is %q, not a version such as \"1.16\"", since)
			}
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

// isOff counts a switch that cannot be read as off.
func (b BuiltIn) isOff(s settings) bool {
	holds := func(ifUnknown bool) func(string) bool {
		return func(condition string) bool {
			name, value, _ := strings.Cut(condition, "=")
			return slices.ContainsFunc(s.named(name), func(found setting) bool {
				return strings.EqualFold(found.value, value) || ifUnknown && !shell.Known(found.value)
			})
		}
	}
	return slices.ContainsFunc(b.OffWith, holds(true)) || len(b.OnWith) > 0 && !slices.ContainsFunc(b.OnWith, holds(false))
}

// Serves reports whether the image holds the server.
func (s Server) Serves(image shell.Image) bool {
	return slices.ContainsFunc(s.Images, func(name string) bool {
		start, isOpen := strings.CutSuffix(name, "*")
		return image.Is(name) || isOpen && strings.Contains("/"+image.Repository, "/"+start)
	})
}
