package cl

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// PoCL's LLVM installs its own handlers for many signals. Go then crashes where it should panic or be
// preempted, and no longer sees an interrupt. So Go's handlers are put back, but for SIGFPE: PoCL uses
// that to survive a kernel that divides by zero, and Go checks for zero itself.

// An action is the kernel's struct sigaction, whose first word is the handler.
type action [4]uint64

const ignored = 1 // SIG_IGN; SIG_DFL is 0

var actions [32]action

func sigaction(signal int, set, old *action) {
	const maskBytes = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), maskBytes, 0, 0)
}

func rememberSignals() {
	for signal := 1; signal < len(actions); signal++ {
		sigaction(signal, nil, &actions[signal])
	}
}

// GuardSignals goes before a call in which a driver may start up or compile, and done after it. The threads and
// processes that the driver starts meanwhile never get an interrupt: PoCL aborts if Ctrl-C reaches its linker.
func GuardSignals() (done func()) {
	var interrupt, before unix.Sigset_t
	interrupt.Val[0] = 1 << (unix.SIGINT - 1)
	runtime.LockOSThread()
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &interrupt, &before) // it fails only for a wrong argument
	return func() {
		restoreHandlers()
		_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
		runtime.UnlockOSThread()
	}
}

func restoreHandlers() {
	goHandler := actions[unix.SIGSEGV][0]
	for signal := 1; signal < len(actions); signal++ {
		var now action
		sigaction(signal, nil, &now)
		if handler := now[0]; signal != int(unix.SIGFPE) && handler > ignored && handler != goHandler && handler != actions[signal][0] {
			sigaction(signal, &actions[signal], nil)
		}
	}
}
