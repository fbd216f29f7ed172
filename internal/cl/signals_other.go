//go:build !linux

package cl

func rememberSignals() {}

// GuardSignals keeps a driver from interfering with signals until done is called. Only Linux is known to need it.
func GuardSignals() (done func()) { return func() {} }
