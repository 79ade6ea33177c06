package cli

import (
	"context"
	"runtime"
	"runtime/debug"
)

func versionCommand() command {
	return command{name: "version", summary: "Show gitlint's version", setup: withoutFlags(printVersion)}
}

// version comes from the build info, since `go install` and pre-commit set no linker flags.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func printVersion(_ context.Context, s *session) error {
	s.stdout.printf("gitlint %s (for Flux; %s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return nil
}
