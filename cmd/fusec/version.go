package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// version may be set with -ldflags "-X main.version=…". Otherwise it is the one that the go command recorded.
var version string

func versionText() string {
	recorded := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = cmp.Or(info.Main.Version, recorded)
	}
	return fmt.Sprintf("%s %s %s/%s", cmp.Or(version, recorded), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
