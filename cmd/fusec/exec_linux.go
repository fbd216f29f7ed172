package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/fusec/fusec/internal/layer"
	"github.com/fusec/fusec/internal/layer/compiler"
)

// The statuses that a shell has for a command which it cannot run.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// A spareFolder is a temporary one that is made when it is first needed.
type spareFolder struct{ path string }

func (s *spareFolder) get() (_ string, err error) {
	if s.path == "" {
		s.path, err = os.MkdirTemp("", "fusec-exec")
	}
	if err != nil {
		return "", err
	}
	return filepath.Abs(s.path)
}

func (s *spareFolder) remove() { _ = os.RemoveAll(s.path) } // it is only temporary files

// run becomes the command, unless there is something to do after it.
func (f execFlags) run(ctx context.Context, args []string) error {
	path, err := exec.LookPath(args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return cannotRun(err)
	}
	var spare spareFolder
	defer spare.remove()
	summarize := term.IsTerminal(int(os.Stderr.Fd()))
	set, err := f.settings(ctx, &spare, summarize)
	if err != nil {
		return err
	}
	if spare.path == "" {
		return cannotRun(fmt.Errorf("%s: %w", path, syscall.Exec(path, args, set.Environment())))
	}
	ended, err := supervise(&exec.Cmd{Path: path, Args: args, Env: set.Environment(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	if err != nil {
		return cannotRun(err)
	}
	err = f.tell(set.Tally, summarize)
	spare.remove()
	if err != nil && ended.ExitStatus() == 0 {
		return err
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "fusec:", err)
	}
	return endLike(ended)
}

func cannotRun(err error) error {
	fmt.Fprintln(os.Stderr, "fusec:", err)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitStatus(exitNotFound)
	}
	return exitStatus(exitCannotRun)
}

// settings fails now for what would be found wrong only after the command has run.
func (f execFlags) settings(ctx context.Context, spare *spareFolder, summarize bool) (set layer.Settings, err error) {
	set = layer.Settings{Mode: f.mode, CommandBuffers: f.graphs, Strict: f.strict, Sync: f.sync}
	if err := checkWritable(f.report); err != nil {
		return set, usageError(fmt.Sprint("--report: ", err))
	}
	if f.record != "" {
		set.Record, err = filepath.Abs(f.record)
		if err := errors.Join(err, os.MkdirAll(f.record, 0o777)); err != nil {
			return set, usageError(fmt.Sprint("--record: ", err))
		}
	}
	set.Compiler, err = os.Executable()
	if err != nil {
		return set, err
	}
	set.Library, err = layer.Library(ctx, spare.get)
	if err == nil && (summarize || f.report != "") {
		set.Tally, err = spare.get()
	}
	return set, err
}

func checkWritable(path string) error {
	switch info, err := os.Stat(path); {
	case path == "":
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder", path)
	case err != nil && unix.Access(filepath.Dir(path), unix.W_OK) != nil:
		return fmt.Errorf("%s is no folder that can be written to", filepath.Dir(path))
	}
	return nil
}

func (f execFlags) tell(tally string, summarize bool) error {
	if tally == "" {
		return nil
	}
	report, err := layer.ReadReport(tally)
	if err != nil {
		return err
	}
	if summarize {
		fmt.Fprint(os.Stderr, report.Summary())
	}
	if f.report == "" {
		return nil
	}
	return writeWhole(f.report, func(w io.Writer) error { return printJSON(w, report) })
}

// layerLine is the descriptor that compiler.c gives its compiler.
const layerLine = 3

// serveLayer first closes the program's files that it was started with: a pipe's reader would else wait for this process too.
func serveLayer(ctx context.Context) error {
	open, _ := os.ReadDir("/proc/self/fd") // without it, they stay open until the program ends
	for _, entry := range open {
		number, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(number), unix.F_GETFD, 0); err == nil && number > layerLine && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(number)
		}
	}
	syscall.CloseOnExec(layerLine)
	return compiler.Serve(ctx, os.NewFile(layerLine, "the layer's line"))
}

func checkLayer(ctx context.Context) (string, error) {
	var spare spareFolder
	defer spare.remove()
	path, err := layer.Library(ctx, spare.get)
	if spare.path != "" {
		path = "it builds, and with no cache does so for each run"
	}
	return path, err
}
