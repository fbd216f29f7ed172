package cl

import "golang.org/x/sys/windows"

func openLoader() (func(name string) (uintptr, error), error) {
	library, err := windows.LoadLibraryEx("OpenCL.dll", 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return func(name string) (uintptr, error) { return windows.GetProcAddress(library, name) }, err
}
