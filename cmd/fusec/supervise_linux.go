package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// passedOn are the signals that others send to a program, and that would end it.
var passedOn = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
}

// supervise runs a command to its end. It gets the signals that fusec gets, and dies if fusec is killed.
func supervise(c *exec.Cmd) (syscall.WaitStatus, error) {
	runtime.LockOSThread() // the command is killed when the thread that started it ends
	c.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	signals := make(chan os.Signal, len(passedOn))
	for _, s := range passedOn {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	signal.Stop(interrupts)
	if err := c.Start(); err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			if typed := s == syscall.SIGINT || s == syscall.SIGQUIT; !typed || !inForeground() {
				_ = c.Process.Signal(s) // it may just have ended
			}
		}
	}()
	if err := c.Wait(); c.ProcessState == nil {
		return 0, err
	}
	return c.ProcessState.Sys().(syscall.WaitStatus), nil
}

// inForeground reports whether what is typed at a terminal reaches this process, and so the command too.
func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// endLike ends fusec as a command has ended. Go keeps some signals from ending a process, so a shell takes its place for that.
func endLike(ended syscall.WaitStatus) error {
	if !ended.Signaled() {
		return exitStatus(ended.ExitStatus())
	}
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", ended.Signal(), 128+ended.Signal())}, nil)
	return exitStatus(128 + ended.Signal())
}
