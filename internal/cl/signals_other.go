//go:build !linux

package cl

func rememberSignals() {}

// RestoreSignals puts back the handlers that a driver has replaced. Only Linux is known to need it.
func RestoreSignals() {}
