//go:build linux

package layer_test

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/samber/lo"
)

// eachWay runs a test with fusec in the command's place, and with fusec as its parent.
func eachWay(t *testing.T, test func(r *rig, prefix ...string)) {
	t.Run("alone", func(t *testing.T) { test(newRig(t), fusec(t), "exec") })
	t.Run("report", func(t *testing.T) { test(newRig(t), fusec(t), "exec", "--report", "report.json") })
}

func TestTheCommandKeepsItsStreamsAndStatus(t *testing.T) {
	eachWay(t, func(r *rig, prefix ...string) {
		var out, errors strings.Builder
		c := r.command(append(prefix, "sh", "-c", `cat; echo "$1" >&2; exit 42`, "sh", "--sync")...)
		c.Stdin, c.Stdout, c.Stderr = strings.NewReader("in"), &out, &errors
		if err := c.Run(); c.ProcessState.ExitCode() != 42 || out.String() != "in" || errors.String() != "--sync\n" {
			r.Errorf("%v: %q and %q", err, &out, &errors)
		}
	})
}

func TestTheCommandDiesByItsSignal(t *testing.T) {
	eachWay(t, func(r *rig, prefix ...string) {
		for name, want := range map[string]syscall.Signal{"SEGV": syscall.SIGSEGV, "KILL": syscall.SIGKILL, "USR1": syscall.SIGUSR1, "INT": syscall.SIGINT} {
			c := r.command(append(prefix, "sh", "-c", "kill -"+name+" $$")...)
			if err := c.Run(); c.ProcessState.Sys().(syscall.WaitStatus).Signal() != want {
				r.Errorf("%s: %v", name, err)
			}
		}
	})
}

func TestTheCommandGetsSignals(t *testing.T) {
	eachWay(t, func(r *rig, prefix ...string) {
		for _, s := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGUSR2} {
			c := r.command(append(prefix, "sh", "-c", "trap 'sleep 1.2; exit 7' TERM INT USR2; echo; while :; do sleep 0.02; done")...)
			c.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			out := lo.Must(c.StdoutPipe())
			lo.Must0(c.Start())
			lo.Must(bufio.NewReader(out).ReadString('\n'))
			lo.Must0(c.Process.Signal(s))
			if err := c.Wait(); c.ProcessState.ExitCode() != 7 {
				r.Errorf("%v: %v", s, err)
			}
		}
	})
}

func TestBadUsesOfExec(t *testing.T) {
	r := newRig(t)
	lo.Must0(os.WriteFile(filepath.Join(r.dir, "plain"), nil, 0o600))
	for args, want := range map[string]int{
		"": 2, "--fuse=some touch ran": 2, "--report no/such.json touch ran": 2, "--report . touch ran": 2, "--record plain touch ran": 2,
		"no-such-program": 127, "./no-such-program": 127, "./plain": 126,
	} {
		c := r.command(append([]string{fusec(t), "exec"}, strings.Fields(args)...)...)
		said, _ := c.CombinedOutput()
		if _, err := os.Stat(filepath.Join(r.dir, "ran")); err == nil || c.ProcessState.ExitCode() != want || !strings.HasPrefix(string(said), "fusec: ") {
			t.Errorf("%s: status %d: %s", args, c.ProcessState.ExitCode(), said)
		}
	}
}

func TestACommandWithNoOpenCL(t *testing.T) {
	_, told := newRig(t).exec("", "true")
	told.expect(t, 0, 0, "not-loaded")
}

func TestTheSummaryOnATerminal(t *testing.T) {
	c := newRig(t).command(append([]string{fusec(t), "exec", "--sync"}, scene(t, "waits")...)...)
	terminal := lo.Must(pty.Start(c))
	defer terminal.Close()
	said, _ := io.ReadAll(terminal) // it ends with an error
	if err := c.Wait(); err != nil || !strings.Contains(string(said), "50 commands ran as 50 launches") || !strings.Contains(string(said), "waited for each") {
		t.Errorf("%v: %s", err, said)
	}
}
