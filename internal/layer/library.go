// Package layer is what fusec exec needs around the C library that it loads into a program: the library itself, the
// environment that loads it, and the report that it leaves.
//
// The library, in c/, holds a program's commands back until the program could see their effects. Such a list is a window.
// A window that has a plan runs as the plan, and any other as it was given. Package compiler makes the plans.
package layer

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/clang"
)

// FileName is the library's name, in a release beside fusec itself.
const FileName = "libfusec-layer.so"

//go:embed c/*.c c/*.h c/flags
var embedded embed.FS

var sources = lo.Must(fs.Sub(embedded, "c"))

// Library returns the path of the library, which it first builds if it must. With no cache, that is in a spare folder.
func Library(ctx context.Context, spare func() (string, error)) (string, error) {
	self, err := os.Executable()
	if released := filepath.Join(filepath.Dir(self), FileName); err == nil && cache.Stamp(released) != "" {
		return released, nil
	}
	folder, err := filepath.Abs(filepath.Join(cache.Dir(), "layer"))
	if err != nil || cache.Dir() == "" || os.MkdirAll(folder, 0o700) != nil || !writable(folder) {
		folder, err = spare()
	}
	if err != nil {
		return "", err
	}
	// The name has a digest of the sources and one of the library, since a damaged one would take the program down.
	stem := filepath.Join(folder, fmt.Sprintf("%.8x", sha256.Sum256(allSources())))
	entries, _ := os.ReadDir(folder) // what cannot be listed is built again
	for _, e := range entries {
		if path := filepath.Join(folder, e.Name()); strings.HasPrefix(path, stem) && sealed(stem, path) == path {
			return path, nil
		}
	}
	work, err := os.MkdirTemp(folder, "building")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	built, err := Build(ctx, work)
	if err != nil {
		return "", err
	}
	path := sealed(stem, built)
	return path, os.Rename(built, path)
}

func writable(folder string) bool {
	trial, err := os.MkdirTemp(folder, "trial")
	return err == nil && os.Remove(trial) == nil
}

// sealed returns the name that a library with some file's contents has.
func sealed(stem, file string) string {
	data, _ := os.ReadFile(file) // then it is not the one that its name says
	return fmt.Sprintf("%s-%.8x.so", stem, sha256.Sum256(data))
}

func allSources() []byte {
	all := []byte(runtime.GOARCH)
	for _, name := range lo.Must(fs.Glob(sources, "*")) {
		all = append(all, lo.Must(fs.ReadFile(sources, name))...)
	}
	return all
}

// Build compiles the library in an empty folder, with some more flags, and returns its path.
func Build(ctx context.Context, folder string, more ...string) (string, error) {
	compiler, err := findCompiler()
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(folder, sources); err != nil {
		return "", err
	}
	c := exec.CommandContext(ctx, compiler[0], slices.Concat(compiler[1:], []string{"@flags", "-o", FileName}, more, lo.Must(fs.Glob(sources, "*.c")), []string{"-ldl"})...)
	c.Dir = folder
	if said, err := c.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s cannot build the layer: %w\n%s", compiler[0], err, said)
	}
	return filepath.Join(folder, FileName), nil
}

func findCompiler() ([]string, error) {
	if named := strings.Fields(os.Getenv("CC")); len(named) > 0 {
		return named, nil
	}
	for _, name := range []string{"cc", "gcc"} {
		if path, err := exec.LookPath(name); err == nil {
			return []string{path}, nil
		}
	}
	path, err := clang.Find()
	if err != nil {
		return nil, errors.New("there is no C compiler to build the layer with; install gcc or clang, or name one in CC")
	}
	return []string{path}, nil
}
