package source

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// environment is the user's, so that git finds their credentials and proxies, without what would
// point it at their repository or make it prompt.
func (r *scratchRepo) environment(remote *gitRemote) []string {
	getenv := r.client.options.Getenv
	env := map[string]string{}
	for _, name := range inheritedNames() {
		if value := getenv(name); value != "" {
			env[name] = value
		}
	}
	maps.Copy(env, map[string]string{
		"GIT_DIR":             r.dir,
		"LC_ALL":              "C",
		"GIT_TERMINAL_PROMPT": "0",
		"GCM_INTERACTIVE":     "never",
		// An askpass program prompts, or else answers every host with the same password.
		"GIT_ASKPASS":         "",
		"SSH_ASKPASS_REQUIRE": "never",
		// No URL from a repository is a file: only the user's own insteadOf can make one.
		"GIT_ALLOW_PROTOCOL":     "https:http:ssh:file",
		"GIT_NO_REPLACE_OBJECTS": "1",
	})
	if runtime.GOOS == "windows" && env["GIT_SSH_COMMAND"] == "" && env["GIT_SSH"] == "" {
		env["GIT_SSH_COMMAND"] = "ssh -o BatchMode=yes" // Elsewhere, detach takes the terminal away.
	}
	settings := append(userSettings(getenv), r.settings(remote)...)
	env["GIT_CONFIG_COUNT"] = strconv.Itoa(len(settings))
	for at, setting := range settings {
		env[fmt.Sprint("GIT_CONFIG_KEY_", at)], env[fmt.Sprint("GIT_CONFIG_VALUE_", at)] = setting[0], setting[1]
	}
	var list []string
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	return list
}

// inheritedNames lists the variables to pass on. Of git's own, those are only the ones about logins
// and connections: in a hook, the others describe the user's repository.
func inheritedNames() []string {
	names := []string{
		"PATH", "HOME", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
		"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH",
		"GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_SSL_NO_VERIFY",
	}
	// A credential helper may read a token from a variable such as GIT_TOKEN.
	gits := []string{
		"GIT_WORK_TREE", "GIT_INDEX_", "GIT_OBJECT_", "GIT_ALTERNATE_", "GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_PREFIX",
		"GIT_CONFIG", "GIT_GRAFT_", "GIT_SHALLOW_", "GIT_REPLACE_", "GIT_IMPLICIT_", "GIT_INTERNAL_", "GIT_QUARANTINE_",
		"GIT_TRACE", "GIT_CURL_VERBOSE", "GIT_ATTR_", "GIT_DEFAULT_", "GIT_REDIRECT_",
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if name != "" && !slices.ContainsFunc(gits, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			names = append(names, name)
		}
	}
	return names
}

// userSettings reads GIT_CONFIG_COUNT, the usual way to give git a token in CI.
func userSettings(getenv func(string) string) (settings [][2]string) {
	count, err := strconv.ParseUint(getenv("GIT_CONFIG_COUNT"), 10, 12)
	if err != nil {
		return nil
	}
	for at := range count {
		settings = append(settings, [2]string{getenv(fmt.Sprint("GIT_CONFIG_KEY_", at)), getenv(fmt.Sprint("GIT_CONFIG_VALUE_", at))})
	}
	return settings
}

func (r *scratchRepo) settings(remote *gitRemote) [][2]string {
	settings := [][2]string{
		{"core.hooksPath", os.DevNull}, {"core.autocrlf", "false"}, {"credential.interactive", "false"},
		{"gc.auto", "0"}, {"maintenance.auto", "false"}, {"fetch.writeCommitGraph", "false"}, {"fetch.unpackLimit", "1"},
		// Nothing is written under the names in a tree, so none is unsafe.
		{"core.protectNTFS", "false"},
	}
	if remote == nil || !strings.HasPrefix(remote.origin, "http") {
		return settings
	}
	// After a redirect git asks anew for a password, but keeps sending the first host's extra
	// headers, where CI systems put tokens. So a redirect is followed only without them.
	section := "http." + remote.address
	if r.followRedirects {
		return append(settings, [2]string{section + ".followRedirects", "initial"}, [2]string{section + ".extraHeader", ""})
	}
	return append(settings, [2]string{section + ".followRedirects", "false"})
}
