//go:build linux

package layer_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/layer"
)

func library(t *testing.T, flags ...string) string {
	path, err := layer.Build(t.Context(), t.TempDir(), slices.Concat(warnings, flags)...)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestItsOwnDeclarationsAreThoseOfKhronos(t *testing.T) {
	if !bytes.Equal(lo.Must(os.ReadFile(library(t))), lo.Must(os.ReadFile(library(t, "-DFUSEC_KHRONOS_HEADERS")))) {
		t.Error("the library differs with opencl.h and with Khronos's headers")
	}
}

func TestTheManualHasEveryCodeOfTheReport(t *testing.T) {
	manual := string(lo.Must(os.ReadFile("../../docs/exec.md")))
	var all []byte
	for _, pattern := range []string{"c/*.[ch]", "compiler/*.go"} {
		for _, path := range lo.Must(filepath.Glob(pattern)) {
			all = append(all, lo.Must(os.ReadFile(path))...)
		}
	}
	for _, m := range regexp.MustCompile(`(X\(\w+, |tally_note\(|note\{+)"([\w-]+)"`).FindAllStringSubmatch(string(all), -1) {
		if code := m[2]; slices.Contains([]string{"processes", "commands", "launches", "fused"}, code) {
			continue
		} else if !strings.Contains(manual, "`"+code+"`") || strings.HasPrefix(m[1], "X") && layer.Obstacles[code] == "" {
			t.Errorf("the manual or the report lacks %s", code)
		}
	}
}

func TestUnderSanitizers(t *testing.T) {
	if !*slow {
		t.Skip("make test-layer runs it")
	}
	// fusec is not instrumented, and so cannot load a library that is.
	compiler := filepath.Join(t.TempDir(), "fusec")
	lo.Must0(os.WriteFile(compiler, []byte("#!/bin/sh\nOPENCL_LAYERS= exec "+fusec(t)+" \"$@\"\n"), 0o700))
	for _, sanitizer := range []string{"address,undefined", "thread"} {
		t.Run(sanitizer, func(t *testing.T) {
			flags := []string{"-fsanitize=" + sanitizer, "-fno-sanitize-recover=all"}
			sanitized := []string{
				"OPENCL_LAYERS=" + library(t, append(flags, "-g", "-O1")...), "FUSEC_COMPILER=" + compiler, "FUSEC_FUSE=always",
				// The driver is not instrumented: it leaks, and the sanitizer cannot see how it orders its own threads.
				"ASAN_OPTIONS=detect_leaks=0", "TSAN_OPTIONS=ignore_noninstrumented_modules=1 halt_on_error=1",
			}
			check := func(plain, instrumented []string, sync string) {
				tally := t.TempDir()
				got := newRig(t, append(sanitized, "FUSEC_TALLY="+tally, "FUSEC_SYNC="+sync)...).output(instrumented...)
				if want := newRig(t).output(plain...); got != want || lo.Must(layer.ReadReport(tally)).Commands == 0 {
					t.Errorf("%v: got %q, want %q", plain, got, want)
				}
			}
			for _, s := range scenes {
				check(scene(t, s.words), append([]string{compiled(t, "testdata/scenes.c", flags...)}, strings.Fields(s.words)...), "1")
			}
			for _, s := range graphScenes {
				for _, words := range eachKind(s.words) {
					newRig(t, sanitized...).output(graphScene(t, words, flags...)...)
				}
			}
			for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
				check(randomProgram(t, seed), randomProgram(t, seed, flags...), "1")
				check(randomProgram(t, seed), randomProgram(t, seed, flags...), "0")
			}
		})
	}
}
