//go:build !unix

package main

import "io"

// reserveOutput cannot keep a kernel's printf off standard output here.
func reserveOutput(out io.Writer) io.Writer { return out }
