package devicetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fusec/fusec/internal/clang"
)

// SPIRV compiles OpenCL C to a module, with the oldest clang that has an llvm-spirv of its version. It optimizes, unless
// the flags say otherwise.
func SPIRV(t testing.TB, source string, flags ...string) ([]byte, error) {
	t.Helper()
	for version := clang.Oldest; version <= clang.Newest; version++ {
		compiler, missing := exec.LookPath(fmt.Sprint("clang-", version))
		translator, err := exec.LookPath(fmt.Sprint("llvm-spirv-", version))
		if missing != nil || err != nil {
			continue
		}
		stem := filepath.Join(t.TempDir(), "k")
		if err := os.WriteFile(stem+".cl", []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, command := range [][]string{
			slices.Concat([]string{compiler, "-target", "spir64", "-O2", "-w", "-c", "-emit-llvm", "-o", stem + ".bc"}, flags, []string{stem + ".cl"}),
			{translator, stem + ".bc", "-o", stem + ".spv"},
		} {
			if said, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
				return nil, fmt.Errorf("%s: %w: %.300s", filepath.Base(command[0]), err, said)
			}
		}
		return os.ReadFile(stem + ".spv")
	}
	t.Fatal("no clang has an llvm-spirv of its version; scripts/setup test installs one")
	return nil, nil
}

// Lambdas is LLVM IR for a kernel as DPC++ makes it: with captures in a struct, generic pointers, and a loop for a range that was rounded up.
// It does to[i] = from[i] * constant + (add >> 30), for each i below n. The constant has the number 7.
const Lambdas = `
%captures = type { float addrspace(1)*, i32, float addrspace(1)* }
declare spir_func i32 @_Z20__spirv_SpecConstantii(i32, i32)
declare spir_func i64 @_Z13get_global_idj(i32)
declare spir_func i64 @_Z15get_global_sizej(i32)

define spir_kernel void @rounded(i64 %n, %captures* byval(%captures) align 8 %c) {
entry:
  %all = load %captures, %captures* %c
  %to.global = extractvalue %captures %all, 0
  %add = extractvalue %captures %all, 1
  %from.global = extractvalue %captures %all, 2
  %to = addrspacecast float addrspace(1)* %to.global to float addrspace(4)*
  %from = addrspacecast float addrspace(1)* %from.global to float addrspace(4)*
  %constant = call spir_func i32 @_Z20__spirv_SpecConstantii(i32 7, i32 2)
  %factor = sitofp i32 %constant to float
  %top = lshr i32 %add, 30
  %term = uitofp i32 %top to float
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %size = call spir_func i64 @_Z15get_global_sizej(i32 0)
  %any = icmp ult i64 %id, %n
  br label %head
head:
  %i = phi i64 [%id, %entry], [%next, %body]
  %more = phi i1 [%any, %entry], [%inside, %body]
  br i1 %more, label %body, label %end
body:
  %source = getelementptr float, float addrspace(4)* %from, i64 %i
  %target = getelementptr float, float addrspace(4)* %to, i64 %i
  %x = load float, float addrspace(4)* %source
  %product = fmul fast float %x, %factor
  %sum = fadd fast float %product, %term
  store float %sum, float addrspace(4)* %target
  %stepped = add i64 %i, %size
  %inside = icmp ult i64 %stepped, %n
  %next = select i1 %inside, i64 %stepped, i64 %id
  br label %head
end:
  ret void
}
!opencl.ocl.version = !{!0}
!0 = !{i32 2, i32 0}`
