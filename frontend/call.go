package frontend

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/value"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

func (f *frame) call(c *llvm.InstCall) []*ir.Value {
	fn, ok := c.Callee.(*llvm.Func)
	switch {
	case !ok:
		refuse("it uses inline assembly, or calls through a pointer")
	case len(fn.Blocks) > 0:
		f.checkDefinition(fn, c)
		return f.inline(fn, f.arguments(c), f.guard)
	case strings.HasPrefix(fn.GlobalName, "llvm."):
		return f.intrinsic(intrinsicName(fn.GlobalName), c)
	case fn.GlobalName == "printf":
		return f.print(c.Args)
	case libraryFunction.MatchString(fn.GlobalName):
		return f.library(fn.GlobalName, c)
	}
	return f.builtin(describe(fn.GlobalName, c))
}

// arguments returns the arguments for a function with a body; a struct passed by value is copied.
func (f *frame) arguments(c *llvm.InstCall) (args [][]*ir.Value) {
	for _, a := range c.Args {
		x := f.operand(a)
		if arg, ok := a.(*llvm.Arg); ok {
			if t, align := structOf(arg.Attrs); t != nil {
				m := variable(t, align)
				x = f.address(m)
				f.copyMemory(pointer{address: x[0], align: m.Align}, f.pointer(a, 1, false), f.Index(m.Size))
			}
		}
		args = append(args, x)
	}
	return args
}

func (f *frame) print(args []value.Value) []*ir.Value {
	v := ir.Value{Op: ir.OpPrint, Type: ir.I32, Guard: f.guard}
	var words []string
	for _, a := range args {
		x := f.operand(a)
		if m := x[0].Mem; x[0].Op == ir.OpAddr && m.Init != nil {
			words = append(words, stringLiteral(m.Init))
			continue
		}
		if len(words) == 0 || strings.HasSuffix(a.Type().String(), "*") {
			refuse("it prints a pointer, or a string that is not a literal")
		}
		words, v.Args = append(words, whole(a.Type()).C()), append(v.Args, x...)
	}
	v.Name = "printf(" + strings.Join(words, ",") + ")"
	return []*ir.Value{f.Emit(v)}
}

// stringLiteral quotes a C string; octal escapes end after three digits, where hexadecimal ones do not end.
func stringLiteral(data []byte) string {
	text, _, _ := strings.Cut(string(data), "\x00")
	quoted := []byte{'"'}
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || strings.IndexByte(`"\?`, c) >= 0 {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

// A builtin is a call of a function that the driver provides. LLVM's types have no sign, so the
// parameters are read from the function's mangled name.
type builtin struct {
	name   string
	params []parameter
	args   []value.Value
	result ir.Type
}

type parameter struct {
	name    string // an OpenCL type: the parameter's, or the one it points to
	pointer bool
}

func (p parameter) typ() ir.Type   { return ir.TypeNamed(p.name) }
func (p parameter) unsigned() bool { return strings.HasPrefix(p.name, "u") }

var (
	qualifier    = regexp.MustCompile(` (?:const|volatile|restrict|AS\d+)|\*`)
	vectorSuffix = regexp.MustCompile(` __vector\((\d+)\)`)
	cSpelling    = strings.NewReplacer("unsigned ", "u", "signed ", "", "_Float16", "half")
)

func describe(mangled string, c *llvm.InstCall) builtin {
	b, ok := demangled(mangled)
	if !ok {
		refuse("it calls %s, which it does not define", mangled)
	}
	b.args, b.result = c.Args, whole(c.Type())
	return b
}

// demangled returns the name and the parameters of an overloadable function, given its symbol.
func demangled(mangled string) (builtin, bool) {
	text, err := demangle.ToString(mangled)
	name, list, ok := strings.Cut(text, "(")
	if err != nil || !ok {
		return builtin{}, false
	}
	b := builtin{name: name}
	for p := range strings.SplitSeq(strings.TrimSuffix(list, ")"), ", ") {
		bare := cSpelling.Replace(vectorSuffix.ReplaceAllString(qualifier.ReplaceAllString(p, ""), "$1"))
		if plain, atomic := strings.CutSuffix(bare, " _Atomic"); atomic {
			bare = "atomic_" + plain
		}
		if p != "" {
			b.params = append(b.params, parameter{bare, strings.HasSuffix(p, "*")})
		}
	}
	return b, true
}

// enumerators lists the names of the values of OpenCL's enumerations, as clang numbers them.
// Drivers number them in other ways, so generated code uses the names.
var enumerators = map[string][]string{
	"memory_order": {"relaxed", "", "acquire", "release", "acq_rel", "seq_cst"},
	"memory_scope": {"work_item", "work_group", "device", "all_svm_devices", "sub_group"},
}

// spell returns the call as a value with its signature and operands, leaving out those of pointers.
func (f *frame) spell(op ir.Op, b builtin) ir.Value {
	v := ir.Value{Op: op, Type: b.result}
	var words []string
	for i, p := range b.params {
		switch names := enumerators[p.name]; {
		case names != nil:
			x := f.one(b.args[i])
			if x.Op != ir.OpConst || ssa.Unsigned(x.Type, x.Int) >= uint64(len(names)) {
				refuse("it calls %s with a %s that is not a constant", b.name, p.name)
			}
			words = append(words, p.name+"_"+names[x.Int])
		case p.typ() == ir.Void:
			refuse("it calls %s with a %s", b.name, p.name)
		case p.pointer && op == ir.OpCall:
			words = append(words, "*"+p.name)
		case p.pointer:
			words = append(words, p.name)
		default:
			words, v.Args = append(words, p.name), append(v.Args, f.operand(b.args[i])...)
		}
	}
	v.Name = b.name + "(" + strings.Join(words, ",") + ")"
	if op.Guarded() {
		v.Guard = f.guard
	}
	return v
}

// results emits v, and returns the lanes of its result.
func (f *frame) results(v ir.Value) []*ir.Value {
	if x := f.Emit(v); v.Type != ir.Void {
		return f.Lanes(x)
	}
	return nil
}

// pointers returns the number of parameters that are pointers.
func (b builtin) pointers() int {
	return len(slices.DeleteFunc(slices.Clone(b.params), func(p parameter) bool { return !p.pointer }))
}

// target returns the i-th argument, a pointer, aligned as its lanes are.
func (f *frame) target(b builtin, i int) pointer {
	return f.pointer(b.args[i], b.params[i].typ().Elem().Size(), false)
}

// fences returns the flags of a barrier or a fence; if they vary, all of them.
func fences(flags value.Value) int64 {
	if arg, ok := flags.(*llvm.Arg); ok {
		flags = arg.Value
	}
	if c, ok := flags.(*constant.Int); ok {
		return c.X.Int64() & (ir.FenceLocal | ir.FenceGlobal)
	}
	return ir.FenceLocal | ir.FenceGlobal
}
