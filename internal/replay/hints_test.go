package replay

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryRemarkHasAHint(t *testing.T) {
	made := regexp.MustCompile(`(?:refuse\(|refusal\{(?:code: )?|\.Remark\(|\.Warn\(|Remark\{Code: )"([a-z-]+)"`)
	module, codes := os.DirFS("../.."), map[string]bool{}
	err := fs.WalkDir(module, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || path[0] == '.' {
			return err
		}
		text, err := fs.ReadFile(module, path)
		for _, m := range made.FindAllStringSubmatch(string(text), -1) {
			if codes[m[1]] = true; Hint(m[1]) == "" {
				t.Errorf("%s makes the remark %s, which has no hint", path, m[1])
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for code := range hints {
		if !codes[code] {
			t.Errorf("nothing makes the remark %s", code)
		}
	}
}
