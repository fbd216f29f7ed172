// Package random tests fusec on random race-free graphs. It has only tests; docs/testing.md says how to run many.
package random
