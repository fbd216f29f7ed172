package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A terminal interrupts the driver's child processes too, and PoCL aborts if its linker dies.
func TestControlCWhileTheDriverLinks(t *testing.T) {
	t.Parallel()
	// With a cache, PoCL links when it is asked for a binary; without, in a thread of its own, at the launch.
	for _, cache := range []string{t.TempDir(), "off"} {
		tools := t.TempDir()
		const slowLinker = "#!/bin/sh\n: > \"$COMPILER_PATH/started\"\nexec sleep 5\n"
		if err := os.WriteFile(filepath.Join(tools, "ld"), []byte(slowLinker), 0o700); err != nil {
			t.Fatal(err)
		}
		cmd := fusecOn(t, "run", "g.yaml", "--device", "cpu")
		cmd.Env = append(cmd.Env, "FUSEC_CACHE="+cache, "POCL_CACHE_DIR="+t.TempDir(), "COMPILER_PATH="+tools)
		terminal, shown := onTerminal(t, cmd), make(chan []byte, 1)
		go func() {
			screen, _ := io.ReadAll(terminal)
			shown <- screen
		}()
		for ; len(shown) == 0; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(filepath.Join(tools, "started")); err == nil {
				break
			}
		}
		if _, err := terminal.WriteString("\x03"); err != nil {
			t.Fatal(err)
		}
		screen := string(<-shown)
		if err := cmd.Wait(); !strings.HasSuffix(screen, "fusec: interrupted\r\n") || strings.Contains(screen, "error") {
			t.Errorf("with the cache %s, it ended with %v and %q", cache, err, screen)
		}
	}
}
