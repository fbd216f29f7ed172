package frontend

import (
	"slices"
	"strings"
	"testing"
)

// FuzzRewrite requires that rewriting ends without a panic on any text, and that a string, which comes from the
// user's source, passes through it unchanged.
func FuzzRewrite(f *testing.F) {
	f.Add("  %2 = load i16, ptr getelementptr (i8, ptr getelementptr inbounds (<3 x float>, ptr @g, i64 1), i64 2), !dbg !7", "ptr nsw 0x1")
	f.Add("  %2 = fadd <2 x half> %1, splat (half 0xH3C00)\n  ret float -2.000000e+00\n!7 = distinct !DILocation(line: 3)", "0")
	f.Add(`define spir_kernel void @"k"(target("spirv.Image", void, 1) %0, ptr addrspace(1) noundef captures(none) %1) #0 {`, "%d\\0A")
	f.Add("  call void @llvm.dbg.declare(metadata ptr %2)\n    #dbg_declare(ptr %2, !1)", "@llvm.dbg.value")
	f.Add("", "on target(")
	f.Fuzz(func(t *testing.T, module, text string) {
		if got, _ := rewrite(module); len(got) > 200*len(module) {
			t.Errorf("%d bytes became %d", len(module), len(got))
		}
		if strings.ContainsAny(text, "\"\r\n") { // LLVM writes these as escapes
			return
		}
		for _, line := range []string{`@s = constant { [9 x i8], [9 x i8] } { c"` + text + `", c"(x)" }`, `  call void @"` + text + `"(i32 1)`} {
			if got, _ := rewrite(line); !slices.Equal(strings.Split(got, "\n"), []string{line, ""}) {
				t.Errorf("%s\nbecame\n%s", line, got)
			}
		}
	})
}
