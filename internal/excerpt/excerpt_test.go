package excerpt

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/ir"
)

const source = `#line 10
float twice(float x) { return 2 * x; }
void unused(void) {}
// A brace: {
kernel void first(global float *x) {
  printf("}");

  *x = twice(*x); /* } */
}
kernel void second(void) {}
`

func TestKernelIsItsDefinitionAndWhatItCalls(t *testing.T) {
	text := &Text{}
	text.Add("k.cl", strings.ReplaceAll(source, "\n", "\r\n"), nil)
	k := &ir.Kernel{Name: "first", Body: []*ir.Value{{Pos: ir.Pos{File: "k.cl", Line: 10}}}}
	lines := text.Kernel(k)
	if got := lo.Map(lines, func(l explain.Line, _ int) int { return l.Line }); !slices.Equal(got, []int{10, 12, 13, 14, 15, 16, 17}) || lines[6].Text != "}" {
		t.Errorf("got %v", lines)
	}
}

func TestOtherLinesComeFromDisk(t *testing.T) {
	path := filepath.Join(t.TempDir(), "g.yaml")
	if err := os.WriteFile(path, []byte("one\nchanged since\nthree\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	text := &Text{}
	text.Add(path, "#line 2\nas built\n", nil)
	for i, want := range []string{"one", "as built", "three", ""} {
		if got := text.Line(ir.Pos{File: path, Line: i + 1}).Text; got != want {
			t.Errorf("line %d is %q, want %q", i+1, got, want)
		}
	}
}
