package preprocess

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/csource"
)

// A macro is what is known of a name before the source starts.
type macro struct {
	state state
	text  string // if it is literal
}

type state int

const (
	undefined state = iota
	literal         // its expansion means the same to every compiler
	opaque          // it takes arguments, or expands to the driver's internals
	unknown         // there is no driver to ask
)

func set(words string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}

var (
	// ungrammatical names cannot be tested or defined.
	ungrammatical = set("defined __VA_ARGS__ __VA_OPT__ _Pragma")
	// positional macros are right in a settled text, and wrong in a skeleton.
	positional = set("__LINE__ __FILE__ __FILE_NAME__ __COUNTER__")
	// fleeting macros are wrong in both.
	fleeting = set("__DATE__ __TIME__ __TIMESTAMP__ __BASE_FILE__ __INCLUDE_LEVEL__")
	// builtIn are the other macros that clang has and does not list.
	builtIn = set(`__has_attribute __has_builtin __has_c_attribute __has_constexpr_builtin __has_cpp_attribute
		__has_declspec_attribute __has_embed __has_extension __has_feature __has_include __has_include_next __has_warning
		__is_identifier __is_target_arch __is_target_environment __is_target_os __is_target_variant_environment
		__is_target_variant_os __is_target_vendor __building_module __FLT_EVAL_METHOD__`)
	operator = regexp.MustCompile(`^__(?:has|is|building)_\w+$`)

	// reserved matches the names that a compiler may define as it likes. The standard fixes the rest, such as FLT_MAX.
	reserved = regexp.MustCompile(`^(?:_[_A-Z]|cl(?:es)?_[a-zA-Z]+_|CL_(?:VERSION|DEVICE)_|FP_(?:ILOGB|FAST_FMA)|` +
		`HALF_(?:DIG|MANT_DIG|MAX|MIN|RADIX|EPSILON)|M_\w+_H$|POCL|NV_|LLVM|CLANG)`)
	// keyword matches those among them that are part of the language.
	keyword = regexp.MustCompile(`^(?:__builtin_\w+|cl_mem_fence_flags|__kernel_exec|__(?:PRETTY_)?FUNCTION__|__VA_(?:ARGS|OPT)__|` +
		`_(?:Alignas|Alignof|Atomic|Bool|Float16|Generic|Noreturn|Pragma|Static_assert)|` +
		`__(?:global|local|constant|private|generic|kernel|read_only|write_only|read_write|auto_type)|` +
		`__(?:attribute|inline|restrict|const|volatile|signed|typeof|asm|alignof|extension|func|aligned|packed|always_inline|unused)(?:__)?)$`)
	typeWords = set("char short int long signed unsigned float double")
)

// varies reports whether a name may be a macro that differs from compiler to compiler.
func varies(name string) bool { return reserved.MatchString(name) && !keyword.MatchString(name) }

func classify(expansion string) macro {
	for token := range csource.Tokens(expansion) {
		if token.Kind == csource.Identifier && !typeWords[token.Text] || token.Text[0] == '#' {
			return macro{state: opaque}
		}
	}
	return macro{literal, expansion}
}

// learn asks the device about the names that are new.
func (s *settler) learn(names []string) error {
	wanted := map[string]bool{}
	for _, name := range names {
		_, asked := s.macros[name]
		switch {
		case asked:
		case fleeting[name], name == "__COUNTER__", name == "__FILE__":
			s.macros[name] = macro{state: opaque}
		default:
			wanted[name] = true
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	defined, err := s.device.Macros(sorted(wanted))
	if err != nil {
		return fmt.Errorf("asking the device for its macros: %w", err)
	}
	for name := range wanted {
		s.macros[name] = macro{}
		if expansion, ok := defined[name]; ok {
			s.macros[name] = classify(expansion)
		} else if s.device.Unknown != nil {
			s.macros[name], err = s.presume(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// presume returns what a name is on a described device whose description does not define it.
func (s *settler) presume(name string) (macro, error) {
	own, err := s.clang.Macros(s.ctx)
	expansion, clangs := own[name]
	switch {
	case positional[name], name == "__has_include":
		return macro{state: opaque}, err
	case clangs && !varies(name):
		return classify(expansion), err
	case !s.device.Unknown(name):
		return macro{}, err
	case !clangs && !builtIn[name] && s.defines(name): // an include guard, say
		return macro{}, err
	}
	return macro{state: unknown}, err
}

// defines reports whether the source has a #define or an #undef of a name.
func (t *tree) defines(name string) (found bool) {
	t.directives(func(d csource.Directive) {
		found = found || (d.Name == "define" || d.Name == "undef") && d.Word() == name
	})
	return found
}

// A purpose is what clang is given the driver's macros for.
type purpose int

const (
	inConditions purpose = iota
	inText
)

// environment returns directives that replace clang's macros by what is known of the driver's.
func (s *settler) environment(use purpose) string {
	own, _ := s.clang.Macros(s.ctx) // if this fails, so does the run that is given the text
	// Without a driver, that a file is there is all that can be told.
	keeps := func(name string) bool { return name == "__has_include" && s.device.Echo == nil }
	var b strings.Builder
	for _, name := range slices.Concat(sorted(own), sorted(builtIn), sorted(positional), sorted(fleeting)) {
		if !keeps(name) {
			fmt.Fprintf(&b, "#undef %s\n", name)
		}
	}
	for _, name := range sorted(s.macros) {
		switch m := s.macros[name]; {
		case keeps(name), m.state == undefined, m.state == unknown && use == inConditions:
		case use == inText && (s.harmless(name) || !varies(name)) && m.state != literal:
		case use == inText && operator.MatchString(name) && m.state == opaque:
			b.WriteString(questioning(name))
		case m.state == literal && !positional[name]:
			fmt.Fprintf(&b, "#define %s %s\n", macroFor(name), m.text)
		case use == inConditions || !s.harmless(name):
			fmt.Fprintf(&b, "#define %s %s%[1]s\n", name, opaqueMark)
		}
	}
	return b.String() + quoting
}

// bare returns what clang's preprocessor makes of a text, and what it says.
func (s *settler) bare(text string, flags ...string) (output, messages string, _ error) {
	// Only __has_include can bring in something besides the text.
	cached := !strings.Contains(text, "__has_include(") && !strings.Contains(text, "__has_include (")
	return s.clang.Preprocess(s.ctx, text, cached, flags...)
}
