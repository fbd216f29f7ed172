package clang

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fusec/fusec/internal/options"
)

// standIn returns a command for a shell script that takes clang's place.
func standIn(t *testing.T, script, buildOptions string) *Command {
	path := filepath.Join(t.TempDir(), "clang")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("FUSEC_CLANG", path)
	opts, err := options.Parse(buildOptions)
	c, other := New(opts, false)
	if err := errors.Join(err, other); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestClangHasATimeLimit(t *testing.T) {
	c := standIn(t, "sleep 8; echo late", "")
	if c.limit != time.Minute {
		t.Errorf("the limit is %v, and the manual says one minute", c.limit)
	}
	c.limit = 50 * time.Millisecond
	start := time.Now()
	if _, _, err := c.Run(t.Context(), ""); err == nil || err.Error() != "clang took more than 50ms" || time.Since(start) > 7*time.Second {
		t.Errorf("got %v after %v", err, time.Since(start))
	}
}

func TestClangsOutputHasALimit(t *testing.T) {
	if _, _, err := standIn(t, "exec head -c 300000000 /dev/zero", "").Run(t.Context(), ""); !errors.Is(err, errOutput) {
		t.Errorf("got %v", err)
	}
}

func TestNoOtherFlagReachesClang(t *testing.T) {
	args := func(buildOptions string) []string {
		text, _, err := standIn(t, `printf '%s\n' "$@"`, buildOptions).Run(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(text, "\n")
	}
	usual := args("")
	got := slices.DeleteFunc(args(`'-DA=1 -v' -I 'a -v' -I @more -cl-nv-maxrregcount=8 -cl-ext=-all -cl-fast-relaxed-math -Werror`),
		func(arg string) bool { return slices.Contains(usual, arg) })
	if want := []string{"-cl-fast-relaxed-math", "-Ia -v", "-I./@more"}; !slices.Equal(got, want) {
		t.Errorf("clang got %q besides %q", got, usual)
	}
}
