package pass

import (
	"fmt"
	"regexp"
)

var andMore = regexp.MustCompile(` and \d+ more$`)

// Label returns that of a launch that does some commands, given that of the first node in it.
func Label(first string, commands int) string {
	if commands < 2 {
		return first
	}
	return fmt.Sprintf("%s and %d more", andMore.ReplaceAllString(first, ""), commands-1)
}
