// Package suggest finds the name that a mistyped one was meant to be.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the names that are compared, which takes the product of their lengths.
const longest = 256

// Nearest returns the end of a message that offers the nearest of the names, or lists a few, or is empty.
func Nearest(wrong string, names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	best, least := "", len(wrong)/3+2
	for _, name := range names {
		if len(name) > longest || len(wrong) > longest {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(name)); d < least {
			best, least = name, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(names) > 0 && len(names) <= 12:
		return "; there is " + strings.Join(names, ", ")
	}
	return ""
}
