package spirv

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/clang"
)

// ErrNoTranslator reports that no llvm-spirv was found.
var ErrNoTranslator = errors.New("no llvm-spirv was found; install one, or name it in FUSEC_LLVM_SPIRV")

// Translators returns each llvm-spirv that is installed: first DPC++'s, which knows its own extensions, and then the newest.
func Translators() []string {
	var names []string
	if icpx, err := exec.LookPath("icpx"); err == nil {
		names = append(names, filepath.Join(filepath.Dir(icpx), "compiler", "llvm-spirv"))
	}
	names = append(names, "llvm-spirv")
	for version := clang.Newest; version >= clang.Oldest; version-- {
		names = append(names, fmt.Sprint("llvm-spirv-", version))
	}
	if name := os.Getenv("FUSEC_LLVM_SPIRV"); name != "" {
		names = []string{name}
	}
	return installed(names)
}

func installed(names []string) []string {
	return lo.Uniq(lo.FilterMap(names, func(name string, _ int) (string, bool) {
		path, err := exec.LookPath(name)
		return path, err == nil
	}))
}

// LLVM returns the module as the text of LLVM IR, with OpenCL C 2.0's built-ins. It tries each translator in turn.
// If none takes a module that has no extensions, the error is an [ErrDamaged].
func (m *Module) LLVM(ctx context.Context) (string, error) {
	folder, err := os.MkdirTemp("", "fusec")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	input := filepath.Join(folder, "module.spv") // it does not read a pipe
	if err := os.WriteFile(input, m.withPlainIDs(), 0o600); err != nil {
		return "", err
	}
	var failure error
	for _, translator := range Translators() {
		bitcode, err := filter(ctx, nil, translator, "-r", "--spirv-target-env=CL2.0", "-o", "-", input)
		if err != nil && !m.extended && !strings.Contains(err.Error(), "version") {
			err = fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		if err == nil {
			var text string
			text, err = disassemble(ctx, bitcode, translator)
			if err == nil {
				return text, nil
			}
		}
		if failure == nil || errors.Is(failure, ErrDamaged) && !errors.Is(err, ErrDamaged) {
			failure = err
		}
	}
	return "", cmp.Or(context.Cause(ctx), failure, ErrNoTranslator)
}

// disassemble needs a clang that is no older than the translator, as the one beside it often is.
func disassemble(ctx context.Context, bitcode []byte, translator string) (string, error) {
	failure := clang.ErrMissing
	for _, path := range installed(append([]string{filepath.Join(filepath.Dir(translator), "clang")}, clang.Names()...)) {
		text, err := filter(ctx, bitcode, path, "-cc1", "-triple", "spir64", "-w", "-disable-llvm-passes", "-emit-llvm", "-x", "ir", "-o", "-", "-")
		if err == nil {
			return string(text), nil
		}
		failure = fmt.Errorf("no clang is new enough for %s: %w", filepath.Base(translator), err)
	}
	return "", failure
}

func filter(ctx context.Context, input []byte, program string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, program, args...)
	command.Stdin, command.Env = bytes.NewReader(input), append(os.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1")
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		first, _, _ := strings.Cut(strings.TrimSpace(string(exit.Stderr)), "\n")
		return nil, fmt.Errorf("%s: %.200s", filepath.Base(program), cmp.Or(first, err.Error()))
	}
	return output, err
}

// IDPrefix begins the name that LLVM gives a built-in variable of three ids; the rest is that of OpenCL C's function.
const IDPrefix = "fusec."

var idVariables = map[uint32]string{
	24: "get_num_groups", 25: "get_local_size", 26: "get_group_id", 27: "get_local_id", 28: "get_global_id",
	31: "get_global_size", 32: "get_enqueued_local_size", 33: "get_global_offset",
}

// withPlainIDs makes ordinary imports of those variables. A translator turns their uses into calls only where it knows
// the pattern, and older ones abort on DPC++'s.
func (m *Module) withPlainIDs() []byte {
	return m.edited(func(in instruction) (instruction, bool) {
		if in.op != opName && in.op != opDecorate {
			return in, true
		}
		which, _ := m.decoration(in.at(0), builtIn)
		if idVariables[which] == "" {
			return in, true
		}
		if in.op == opDecorate && in.at(1) == linkage {
			in.words = slices.Concat(in.words[:2], wordsOf([]byte(IDPrefix+idVariables[which]+"\x00")), in.words[len(in.words)-1:])
		}
		return in, in.op == opDecorate && in.at(1) != builtIn
	})
}
