//go:build !windows

package cl

import (
	"runtime"

	"github.com/ebitengine/purego"
)

func openLoader() (func(name string) (uintptr, error), error) {
	path := "libOpenCL.so.1"
	if runtime.GOOS == "darwin" {
		path = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	return func(name string) (uintptr, error) { return purego.Dlsym(library, name) }, err
}
