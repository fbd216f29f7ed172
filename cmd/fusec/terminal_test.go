//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// spinning has a kernel that takes as long as it is told to.
const spinning = `version: 1
params: {trips: 1}
programs:
  - source: |
      kernel void spin(global volatile uint *x, ulong trips) { for (ulong i = 0; i < trips; i++) *x += 1; }
buffers: {x: {type: uint, count: 1}}
commands: [{kernel: spin, global: 1, args: [x, trips]}]
`

// fusecOn returns the command, to be run in a new folder that has g.yaml.
func fusecOn(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "fusec", args...) // which TestMain has put on the PATH
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "TERM=xterm", "NO_COLOR=")
	if err := os.WriteFile(filepath.Join(cmd.Dir, "g.yaml"), []byte(spinning), 0o600); err != nil {
		t.Fatal(err)
	}
	return cmd
}

func onTerminal(t *testing.T, cmd *exec.Cmd) *os.File {
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 40})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	return terminal
}

func TestControlCStopsWhatShowsProgress(t *testing.T) {
	t.Parallel()
	for step, args := range map[string][]string{"timing, round 1 of": {"bench"}, "tuning, 0 timed": {"run", "--tune", "--out", "results"}} {
		cmd := fusecOn(t, append(args, "g.yaml", "--set", "trips=1000000000000000")...)
		terminal := onTerminal(t, cmd)
		screen := bufio.NewReader(terminal)
		for line := ""; !strings.Contains(line, step); {
			var err error
			line, err = screen.ReadString('\r')
			if err != nil || len(line) > 40 {
				t.Fatalf("waiting for %q on 40 columns, got %q and %v", step, line, err)
			}
		}
		if _, err := terminal.WriteString("\x03"); err != nil {
			t.Fatal(err)
		}
		rest, _ := io.ReadAll(screen) // which ends with an error when the terminal is closed
		if err := cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGINT {
			t.Errorf("%s ended with %v", args[0], err)
		}
		if files, _ := os.ReadDir(cmd.Dir); !regexp.MustCompile(`\r +\r(\^C)?fusec: interrupted\r\n$`).Match(rest) || len(files) != 1 {
			t.Errorf("%s ended with %q, and left %v", args[0], rest, files)
		}
	}
}

func TestNoProgressInAPipe(t *testing.T) {
	t.Parallel()
	cmd, output := fusecOn(t, "bench", "g.yaml", "--set", "trips=1000000000000000"), &strings.Builder{}
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	time.Sleep(2 * time.Second)
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); output.String() != "fusec: interrupted\n" {
		t.Errorf("it ended with %v and %q", err, output)
	}
}

func TestColourIsForTerminalsThatWantIt(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		cmd := fusecOn(t, "explain", "g.yaml")
		cmd.Env = append(cmd.Env, setting)
		screen, _ := io.ReadAll(onTerminal(t, cmd))
		if err := cmd.Wait(); err != nil || strings.Contains(string(screen), "\x1b[") != want {
			t.Errorf("with %s: %v, %q", setting, err, screen)
		}
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	t.Parallel()
	help, _ := fusecOn(t, "--help").Output()
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(string(help), -1)
	if len(commands) < 7 {
		t.Fatalf("the help is %s", help)
	}
	for _, c := range commands {
		if help, _ := fusecOn(t, c[1], "--help").Output(); c[1] != "help" && c[1] != "completion" && !strings.Contains(string(help), "Examples:\n  fusec "+c[1]) {
			t.Errorf("%s has no example", c[1])
		}
	}
}
