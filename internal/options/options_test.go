package options

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec/internal/csource"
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
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	o := Options{Includes: []string{"my files"}}
	o.LinkIncludes()
	if left, _ := filepath.Glob("*"); len(left) > 0 || strings.Contains(o.Includes[0], " ") {
		t.Errorf("the folder is %q, and %v were made here", o.Includes[0], left)
	}
}

func TestRenumber(t *testing.T) {
	source := "#define A\n" + csource.Line(1, "k.cl") + "one\n#line 40\nforty\nforty-one\n"
	if got := Renumber("<kernel>:3:1: a\n<kernel>:6:2: b\n", source); got != "k.cl:1:1: a\nk.cl:41:2: b\n" {
		t.Errorf("got %q", got)
	}
}

func TestBackslashes(t *testing.T) {
	got, err := Parse(`'-DA="a\n"' -I 'C:\one' -IC:\two\ three -I"C:\four\"`)
	want := Options{Defines: []string{`A="a\n"`}, Includes: []string{`C:\one`, `C:\two three`, `C:\four\`}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestQuotesInDefinitions(t *testing.T) {
	for text, want := range map[string][]string{
		// As drivers read them.
		`-DA='7' -D B='b'+'\n'`: {"A='7'", `B='b'+'\n'`},
		`-DA='\'' -DB='\\'`:     {`A='\''`, `B='\\'`},
		`-DA='12' -DF(x)=x-'0'`: {"A='12'", "F(x)=x-'0'"},
		`-DA="1 + 2" -DB="'7'"`: {"A=1 + 2", "B='7'"},
		// Drivers refuse these, or disagree.
		`-DA=' ' -DB='"'`:              {"A=' '", `B='"'`},
		`-DA='1 + 2' -DB='"x"' -DC=''`: {"A=1 + 2", `B="x"`, "C="},
		`'-DA=1' -D 'F(x)=x'`:          {"A=1", "F(x)=x"},
		// As saved graph files have them.
		`'-DA='"'"'7'"'"'' '-DB=$''{n}'`: {"A='7'", "B=${n}"},
	} {
		if got, err := Parse(text); err != nil || !slices.Equal(got.Defines, want) {
			t.Errorf("%s defines %q, %v", text, got.Defines, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{
		"-O2", "-o out", "-Xclang -ast-dump", "-include x.h", "@flags", "k.cl", "-Wp,-v", "-cl-", "-cl-std=c99", "'-cl-std=CL1.2 -v'",
		"'-cl-mad-enable -v'", "-D", "-D -v", "-D1=2", `-DA=\`, "'-DA=1\n#error'", "-I", `"-w`,
	} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q was taken as %+v", text, got)
		}
	}
}

func TestFoldersStayFolders(t *testing.T) {
	o, err := Parse(`-I @flags -I - -I =root -I 'a" -v "b'`)
	if got, want := o.Clang()[1:], []string{"-I./@flags", "-I./-", "-I./=root", `-Ia" -v "b`}; err != nil || !slices.Equal(got, want) {
		t.Errorf("clang gets %q, %v", got, err)
	}
	if got := o.Driver(); got != "-I ./@flags -I ./- -I ./=root" {
		t.Errorf("the driver gets %q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`-cl-mad-enable -D A=1 -DB=\"x\" -I "C:\my files" -w -cl-std=CL2.0 '-DF(x)=x "it'"'"'s ${n}"'`)
	f.Fuzz(func(t *testing.T, text string) {
		o, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(o.Escaped()); err != nil || !reflect.DeepEqual(again, o) {
			t.Errorf("%+v reads back as %+v, %v", o, again, err)
		}
		for _, arg := range o.Clang() {
			if !standard.MatchString(arg) && !slices.Contains(forClang, arg) && !strings.HasPrefix(arg, "-I") {
				t.Errorf("%q reaches clang", arg)
			}
		}
	})
}
