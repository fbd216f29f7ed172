// Package release tests that what was written for, or by, the released commit 399f385 still works. It has only tests.
//
// Everything in testdata came from that commit, and must never be changed; docs/testing.md says how it was made.
package release
