package options

import (
	"path/filepath"
	"reflect"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse(`-cl-mad-enable -D A=1 -DB=\"x\" -I "C:\my files" -w -cl-std=CL2.0 -cl-denorms-are-zero`)
	want := Options{
		Defines: []string{"A=1", `B="x"`}, Includes: []string{`C:\my files`}, Std: "CL2.0",
		Math: []string{"-cl-denorms-are-zero", "-cl-mad-enable"}, Other: []string{"-w"},
	}
	if again, _ := Parse(got.String()); err != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(again, want) {
		t.Errorf("got %+v and then %+v, %v", got, again, err)
	}
}

func TestOffIsNoFolder(t *testing.T) {
	t.Setenv("FUSEC_CACHE", "off")
	if dir, _ := cacheDir(); filepath.Base(dir) == "off" {
		t.Errorf("links would go into %s", dir)
	}
}

func TestRenumber(t *testing.T) {
	source := "#define A\n" + Line("k.cl") + "one\n#line 40\nforty\nforty-one\n"
	if got := Renumber("<kernel>:3:1: a\n<kernel>:6:2: b\n", source); got != "k.cl:1:1: a\nk.cl:41:2: b\n" {
		t.Errorf("got %q", got)
	}
}
