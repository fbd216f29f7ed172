package pass

import (
	"fmt"
	"regexp"
)

var andMore = regexp.MustCompile(` and \d+ more$`)

// Label returns that of a launch that does several commands, given that of the first node in it.
func Label(first string, commands int) string {
	return fmt.Sprintf("%s and %d more", andMore.ReplaceAllString(first, ""), commands-1)
}
