package csource

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestDirectives(t *testing.T) {
	for text, want := range map[string]string{
		"/* a\nb */ %:if A // c":                     "#if A",
		"??=i\\ \r\nf A/**/B":                        "#if A B",
		"x /* \n */ #if A":                           "",
		"// \\\n#if A":                               "",
		"\"/*\"\n#if A\n'\"'/*\n#if B\n*/":           "#if A",
		"it's /*\n#if A":                             "#if A",
		"#include <a//b.h>\r#define F(x) x%:%:1e+5f": "#include <a//b.h>;#define F(x) x##1e+5f",
		"#define A /*\n*/ 1\n# 7 \"f\"":              `#define A 1;#line 7 "f"`,
	} {
		var got []string
		for _, d := range Directives(text) {
			got = append(got, d.String())
		}
		if strings.Join(got, ";") != want {
			t.Errorf("%q has %q, want %q", text, got, want)
		}
	}
}

func TestOffsetsAreThoseOfTheGivenText(t *testing.T) {
	const text = "a\\\nb ??( c"
	var got []string
	for token := range Tokens(text) {
		got = append(got, token.Text, text[token.Start:token.End])
	}
	if want := []string{"ab", "a\\\nb", "[", "??(", "c", "c"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{"\ufeffa\n\x00\x00": "a\n", "a\x00\n": "a", "a\x00b\x00": "a\x00b", "a \n": "a \n"} {
		if got := Clean(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestPositions(t *testing.T) {
	got := Positions("a", "x\n#line 7 \"b\"\n/*\n#line 1\n*/")
	if want := []Position{{"a", 1}, {}, {"b", 7}, {"b", 8}, {"b", 9}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestDefinitions(t *testing.T) {
	const text = `void k(int a); // void k(int a) {
#if A
void k(int a)
#endif
{}
int f() { if (k(1)) {} }
kernel void k(int (*a)[2] /* ) */) __attribute__((x(1))) <% body`
	got := Definitions(text, "k")
	if len(got) != 1 || !strings.HasPrefix(text[got[0].ParamsEnd:], ") __attr") || text[got[0].BodyStart:] != " body" {
		t.Errorf("got %v", got)
	}
}

func TestGuard(t *testing.T) {
	for text, want := range map[string]string{
		"// c\n#ifndef G\n#if A\n#else\n#endif\nx\n#endif": "G",
		"#if !defined(G)\n#endif":                          "G",
		"#ifndef G\n#else\n#endif":                         "",
		"#ifndef G\n#endif\nx":                             "",
		"#ifndef G\n#endif\n#ifndef H\n#endif":             "",
	} {
		if got := NewFile(text).Guard(); got != want {
			t.Errorf("%q has the guard %q", text, got)
		}
	}
}

// inFolder makes a working folder with some files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFind(t *testing.T) {
	inFolder(t, map[string]string{
		"i/a.h": "", "i/s/a.h": "", "i/s/b.h": "", "i/c.h": "1", "c.h": "2", "d.h": "",
		"i/e.h": `#include "f.h"`, "e.h": `#include "f.h"`, "i/f.h": `#include "e.h"`, "f.h": `#include "e.h"`, "i/g.h": `#include "c.h"`, "g.h": `#include "c.h"`,
	})
	s := &Finder{Folders: []string{"i"}}
	from, _, _ := s.Find(`"s/b.h"`, &File{})
	for header, want := range map[string][3]string{
		`"a.h"`: {"i/s/a.h", "s/a.h", ""}, "<a.h>": {"i/a.h", "a.h", ""}, `"c.h"`: {"i/c.h", "c.h", "./c.h"}, `"d.h"`: {"./d.h", "", ""},
		`"e.h"`: {"i/e.h", "e.h", ""}, `"g.h"`: {"i/g.h", "g.h", "./g.h"},
	} {
		f, rival, err := s.Find(header, from)
		if err != nil || f == nil || [3]string{f.Path, f.Name, rival} != want {
			t.Errorf("%s is %+v, %q, %v", header, f, rival, err)
		}
	}
}

func TestInline(t *testing.T) {
	inFolder(t, map[string]string{"a.h": "#pragma once\n#include \"a.h\"\nA\x00", "self.h": "#if N\n#include \"self.h\"\n#endif"})
	got, err := new(Finder).Inline("#include \"a.h\" // c\n/*\n#include \"a.h\"*/\n#include <none.h>")
	const want = "#ifndef FUSEC_ONCE_1\n#define FUSEC_ONCE_1\n\nA\n\n#endif\n // c\n/*\n#include \"a.h\"*/\n#include <none.h>"
	if err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
	for _, text := range []string{"#include NAME", `#include "self.h"`, "#if __has_include(<a.h>)\n#endif", "#include <a.h>\n__LINE__"} {
		if _, err := new(Finder).Inline(text); !errors.Is(err, ErrNeedsPreprocessor) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("#include <a>\n??=if 'a\\\r\n' /* */ 1e+3 \"\\")
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for token := range Tokens(text) {
			if token.Start < end || token.End <= token.Start || token.End > len(text) {
				t.Fatalf("%+v follows offset %d", token, end)
			}
			end = token.End
		}
	})
}
