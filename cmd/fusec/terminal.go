package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/fusec/fusec/internal/progress"
)

// grace is how long a command has to stop by itself. Neither a driver's build nor a running kernel can be cancelled.
const grace = time.Second

// interrupts gets the signals that end a command, unless that has taken them over.
var interrupts = make(chan os.Signal, 1)

// attend runs a command, with progress on standard error if that is a terminal, until it ends or is interrupted.
// It returns the exit status.
func attend(command func(context.Context) int) int {
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		if !signal.Ignored(s) { // as an interrupt is, for a script's job in the background
			signal.Notify(interrupts, s)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	ctx, hide := showProgress(ctx)
	defer hide()
	status := make(chan int, 1)
	go func() { status <- command(ctx) }()
	select {
	case n := <-status:
		return n
	case s := <-interrupts:
		cancel()
		hide()
		select {
		case <-status:
		case <-interrupts:
		case <-time.After(grace):
		}
		return interrupted(s)
	}
}

func showProgress(ctx context.Context) (_ context.Context, hide func()) {
	terminal := int(os.Stderr.Fd())
	if !term.IsTerminal(terminal) || os.Getenv("TERM") == "dumb" {
		return ctx, func() {}
	}
	return progress.Show(ctx, os.Stderr, func() int {
		if columns, _, err := term.GetSize(terminal); err == nil && columns > 0 {
			return columns
		}
		return 80
	})
}

// interrupted ends the process by a signal, which is how a shell knows to stop its loop or script too.
// Where that cannot be done, it returns the status of a failed run.
func interrupted(s os.Signal) int {
	removeUnfinished()
	fmt.Fprintln(os.Stderr, "fusec: interrupted")
	signal.Reset()
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(s) == nil {
		time.Sleep(grace) // another thread may be the one to get it
	}
	return exitFailed
}
