// Package fault has the errors that all the engine reports, and that the API exports.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The kinds.
var (
	ErrInvalid = errors.New("invalid input")
	ErrClosed  = errors.New("closed")
)

// InCommand returns the error for a fault in one command, or its failure. node is the ID of its node, or -1; place is
// where the command was made, and what is its kernel's name or else its kind. The API puts its own type in, since a
// released type cannot move to another package.
var InCommand = func(_ int, place, what string, err error) error { return fmt.Errorf("%s: %s: %w", place, what, err) }

// invalidError is ErrInvalid with the message of its cause.
type invalidError struct{ cause error }

func (e invalidError) Error() string { return e.cause.Error() }

func (e invalidError) Unwrap() []error { return []error{e.cause, ErrInvalid} }

// Invalid formats an error that is ErrInvalid, and does not say so.
func Invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// AsInvalid makes an error ErrInvalid.
func AsInvalid(cause error) error { return invalidError{cause} }

// Closed returns the error for the use of something that has been closed.
func Closed(what string) error { return fmt.Errorf("%s is %w", what, ErrClosed) }

// Gist returns the line of a build log that says most.
func Gist(err error) string {
	lines := strings.Split(err.Error(), "\n")
	return lines[max(slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, "error") }), 0)]
}
