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
	_, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	// As in a program that is linked to the loader, a library that was preloaded comes first: the oclgrind command's does.
	return func(name string) (uintptr, error) { return purego.Dlsym(purego.RTLD_DEFAULT, name) }, err
}
