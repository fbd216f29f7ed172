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
	// Intel's CPU runtime looks in the process for what a kernel's __builtin_sinf calls, and a C program has it there.
	_, _ = purego.Dlopen("libm.so.6", purego.RTLD_NOW|purego.RTLD_GLOBAL) // other systems have it in their C library
	_, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	// As in a program that is linked to the loader, a library that was preloaded comes first: the oclgrind command's does.
	return func(name string) (uintptr, error) { return purego.Dlsym(purego.RTLD_DEFAULT, name) }, err
}
