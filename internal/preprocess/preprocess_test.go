package preprocess

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fusec/fusec/internal/clang"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/textfile"
)

// driverMacros makes of clang a driver that differs from it.
const driverMacros = `#undef cl_khr_fp16
#undef __SPIR__
#undef __clang_major__
#undef __has_feature
#define __clang_major__ 3
#define __VENDOR__ 7
#define __SHAPE__(x) (x + 1)
#define __INTERNAL__ vendor_thing
#define __has_builtin(x) vendor_has_##x
#define vendor_has_magic 1
`

// A rig has a working folder, with the include folder i, and a driver that counts what it is asked.
type rig struct {
	*testing.T
	opts           options.Options
	probes, echoes int
}

func newRig(t *testing.T, files map[string]string) *rig {
	t.Setenv("FUSEC_CACHE", "off")
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return &rig{T: t, opts: options.Options{Includes: []string{"i"}, Defines: []string{"GIVEN=2"}}}
}

func (r *rig) clang() *clang.Command {
	c, err := clang.New(r.opts, false)
	if err != nil {
		r.Fatal(err)
	}
	return c
}

// tokens returns what clang's preprocessor makes of a text, with single spaces.
func (r *rig) tokens(text string) string {
	output, _, err := r.clang().Preprocess(r.Context(), text, false, "-w")
	if err != nil {
		r.Fatal(err)
	}
	return strings.Join(strings.Fields(output), " ")
}

func (r *rig) driver() Device {
	echo := Echo(func(text string) (string, error) {
		output, _, err := r.clang().Preprocess(r.Context(), driverMacros+quoting+text, false, "-w")
		return literals(output), err
	})
	return Device{
		Macros: func(names []string) (map[string]string, error) { r.probes++; return echo.Macros(names) },
		Echo:   func(text string) (string, error) { r.echoes++; return echo(text) },
	}
}

func (r *rig) settle(d Device, text string) (string, error) {
	return ForClang(r.Context(), r.clang(), d, Source{Name: "k.cl", Text: text, Options: r.opts})
}

const (
	arms    = "\nyes\n#else\nno\n#endif\n"
	pasting = "#define JOIN(a, b) a##b\n#define CAT(a, b) JOIN(a, b)\n#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n"
)

var headers = map[string]string{
	"i/guarded.h": "#ifndef _GUARDED_H\n#define _GUARDED_H\n#include \"once.h\"\nguarded __LINE__\n#endif",
	"i/once.h":    "#pragma once\n#include \"guarded.h\"\nonce __FILE__ // \\",
	"i/step.h":    "#if WANTED" + arms + "#undef WANTED\n",
	"i/v3.h":      "three",
	"i/s/a.h":     "#if __has_include(\"b.h\")\n#include \"b.h\"\n#endif",
	"i/s/b.h":     "beside\x00",
	"i/s/c.h":     "#define N \"b.h\"\n#if __has_include(N)" + arms,
	"i/self.h":    "#ifndef ONE\n#define ONE\n#include \"self.h\"\n#elif !defined TWO\n#define TWO\n#include \"self.h\"\n#endif\nlevel",
	"i/rival.h":   "1",
	"rival.h":     "2",
}

func TestClangGetsTheDriversTokens(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		// driven is set if the driver has to evaluate the conditions itself.
		driven bool
	}{
		"extension":            {"#ifdef cl_khr_fp16" + arms, false},
		"version":              {"#if __clang_major__ > GIVEN + 1" + arms, false},
		"pasted":               {pasting + "#if CAT(cl_khr_, fp16) || CAT(__VEN, DOR__) != 7" + arms, false},
		"pasted and defined":   {"#define HAS(e) defined(cl_khr_##e)\n#if HAS(fp64) && !HAS(fp16)" + arms, false},
		"passed over":          {"#if 1 || __INTERNAL__" + arms, false},
		"digraphs":             {"/* */ %:if\\\ndef __SPIR__ /*\n*/" + arms + "__LINE__", false},
		"name and parenthesis": {"#define F(x) x\nF\n#if 1\n(1) F(\n#endif\n2)", false},
		"restored":             {"#pragma push_macro(\"GIVEN\")\n#undef GIVEN\n#pragma pop_macro(\"GIVEN\")\n#if GIVEN" + arms, false},
		"missing operator":     {"#ifndef __has_feature\n#define __has_feature(x) 0\n#endif\n#if __has_feature(c_alignas)" + arms, false},
		"operator":             {"#if __has_builtin(magic) && !__has_builtin(__builtin_expect)" + arms, true},
		"function":             {"#if __SHAPE__(1) == 2" + arms, true},
		"elifdef":              {"#if 0\n#elifdef __VENDOR__" + arms, true},
		"values":               {pasting + "__clang_major__ CAT(v, __VENDOR__) TEXT(__SPIR__) CAT(__clang_, major__) __COUNTER__", false},
		"unused values":        {"#define WHEN __TIME__ __INTERNAL__\nplain", false},
		"guards":               {"#if 0\n#include <guarded.h>\n#endif\n#include \"once.h\"\n#include <guarded.h>\n#include \"./once.h\"\n__LINE__", false},
		"twice":                {"#define WANTED cl_khr_fp16\n#include \"step.h\"\n#define WANTED __VENDOR__\n#include \"step.h\"", false},
		"named by a macro":     {pasting + "#line 40 \"other\"\n#include TEXT(CAT(v, __clang_major__).h)\n__LINE__ __FILE__", false},
		"named, then driven":   {"#define H <step.h>\n#define WANTED __has_builtin(magic)\n#include H", true},
		"within itself":        {"#include \"self.h\"", false},
		"beside":               {"#include <s/a.h>\n#if __has_include(\"b.h\")" + arms, true},
		"not reached":          {"#ifdef __SPIR__\n#include <none.h>\n#include_next NAME\n#error no\n#endif\nplain", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, headers)
			settled, err := r.settle(r.driver(), c.text)
			if err != nil {
				t.Fatal(err)
			}
			got, want := r.tokens(settled), r.tokens(driverMacros+r.opts.Prelude()+csource.Line(1, "k.cl")+c.text)
			if got != want || c.driven != (r.echoes > 0) {
				t.Errorf("got %q after %d echoes, want %q; from\n%s", got, r.echoes, want, settled)
			}
		})
	}
}

func TestWhatCannotBeSettled(t *testing.T) {
	for text, want := range map[string]string{
		"__TIME__":                    "depends on __TIME__",
		"#if __COUNTER__" + arms:      "depends on __COUNTER__",
		"__INTERNAL__":                "uses __INTERNAL__",
		"\n#include <stddef.h>":       "k.cl:2: the file <stddef.h> is not found",
		"#include <rival.h>":          "drivers differ",
		"#include <s/c.h>":            "__has_include",
		"#include_next <v3.h>":        "cannot follow",
		"#if 1\n":                     "k.cl:1: #if without #endif",
		"#if __has_feature(x)" + arms: "asking the driver",
		"_Pragma(\"pop_macro(\\\"A\\\")\")\n#if A" + arms: "_Pragma",
	} {
		r := newRig(t, headers)
		if _, err := r.settle(r.driver(), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestOrdinarySourcesAskLittle(t *testing.T) {
	r := newRig(t, headers)
	for text, want := range map[string]int{
		"__kernel __attribute__((x)) void k(__global int *_a) { __builtin_expect(M_PI, GIVEN); }": 0,
		"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double cl_real, FP_TYPE;":         0,
		"#include <guarded.h>\n#if defined cl_khr_fp64 && __OPENCL_VERSION__ > 110" + arms:        1,
	} {
		r.probes = 0
		if _, err := r.settle(r.driver(), text); err != nil || r.probes != want || r.echoes != 0 {
			t.Errorf("%q took %d probes and %d echoes, %v", text, r.probes, r.echoes, err)
		}
	}
}

func TestWithoutClangTheDriverEvaluates(t *testing.T) {
	r := newRig(t, headers)
	settled, err := ForDriver(t.Context(), nil, r.driver(), Source{Text: "#define H <v3.h>\n#if __VENDOR__\n#include H\n#endif", Options: r.opts})
	if err != nil || r.tokens(settled.Text) != "three" || len(settled.Files) != 1 || settled.Files[0].Name != "v3.h" {
		t.Errorf("got %+v, %v", settled, err)
	}
}

func TestDescribedDevicesNeedOnlyWhatIsTested(t *testing.T) {
	described := Device{
		Macros:  func([]string) (map[string]string, error) { return map[string]string{"cl_khr_fp64": "1"}, nil },
		Unknown: func(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, "M_") },
	}
	for text, want := range map[string]string{
		"#if GIVEN\nyes\n#elif __X__\n#endif":             "yes",
		"#if defined cl_khr_fp64 || defined __X__" + arms: "yes",
		"#ifdef M_PI_F" + arms:                            "yes",
		"#define UNUSED __clang_major__\n__mine":          "__mine",
		"#include <guarded.h>":                            `once "i/once.h" guarded 4`,
		"#if __has_include(<v3.h>)" + arms:                "yes",
		"#if !defined __X__" + arms:                       "only the driver knows __X__",
		pasting + "#if CAT(__, X__)" + arms:               "only the driver knows __X__",
		"#if __has_builtin(x)" + arms:                     "only the driver knows __has_builtin",
		"__clang_major__":                                 "only the driver knows __clang_major__",
	} {
		r := newRig(t, headers)
		got, err := r.settle(described, text)
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ";")
		} else {
			got = r.tokens(got)
		}
		if got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestIncludedFilesHaveALimit(t *testing.T) {
	r := newRig(t, map[string]string{"large.h": ""})
	if err := os.Truncate("large.h", textfile.MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := r.settle(r.driver(), `#include "large.h"`); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
