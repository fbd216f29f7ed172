package options

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/fusec/fusec/internal/csource"
)

var rawPlace = regexp.MustCompile(`(?m)^<kernel>:(\d+):`)

// Renumber applies the #line directives of a source to a build log of NVIDIA's, whose compiler ignores them.
func Renumber(log, source string) string {
	positions := csource.Positions("<kernel>", source)
	return rawPlace.ReplaceAllStringFunc(log, func(place string) string {
		raw, _ := strconv.Atoi(rawPlace.FindStringSubmatch(place)[1])
		if raw < 1 || raw > len(positions) || positions[raw-1].File == "" {
			return place
		}
		return fmt.Sprintf("%s:%d:", positions[raw-1].File, positions[raw-1].Line)
	})
}
