package frontend

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/fusec/fusec/internal/options"
)

// Modules are linked as text, before llir reads them. What is a module's own is renamed where it would clash, and a
// declaration is dropped where another module has the definition:
//
//	declare i32 @f(%struct.S*)        define i32 @f(%struct.S*)          define internal i32 @g.u0() !dbg !0
//	define internal i32 @g() !dbg !0  define internal i32 @g() !dbg !0   define i32 @f(%u1.struct.S*)
//	                  first                           second             define internal i32 @g.u1() !dbg !1
//
// The types of a call and of its function may then differ in name, which neither llir nor the importer minds.

// An object is one source of several, and its module.
type object struct {
	source   Source
	options  options.Options
	clang    invocation
	declared outline
	symbols  []*symbol
	rest     string // types, attributes and metadata
}

// A symbol is a function or a variable, with the lines that declare or define it.
type symbol struct {
	name, text        string
	function, defined bool
	// local is set if no other module sees it, and weak if another's definition replaces it.
	local, weak bool
}

var (
	symbolLine = regexp.MustCompile(`^(?:(define|declare) ([^@]*))?@("[^"]*"|[-\w$.]+)(?: = ((?:\w+ )*))?`)
	// reference matches a string, or else a name or a number that is one module's.
	reference = regexp.MustCompile(`@"[^"]*"|%"(?:struct|union|class)\.[^"]*"|"[^"]*"|@[-\w$.]+|%(?:struct|union|class)\.|[!#]\d+`)
)

func splitModule(text string) (symbols []*symbol, rest string) {
	var others strings.Builder
	for text != "" {
		line, _, _ := strings.Cut(text, "\n")
		m := symbolLine.FindStringSubmatch(line)
		if m != nil && m[1] == "define" {
			body, _, _ := strings.Cut(text, "\n}")
			line = text[:min(len(body)+len("\n}"), len(text))]
		}
		text = strings.TrimPrefix(text[len(line):], "\n")
		if m == nil {
			others.WriteString(line + "\n")
			continue
		}
		linkage, _, _ := strings.Cut(m[2]+m[4], " ")
		symbols = append(symbols, &symbol{
			name: unescape(strings.Trim(m[3], `"`)), text: line + "\n", function: m[1] != "",
			defined: m[1] != "declare" && !strings.HasPrefix(linkage, "extern"),
			local:   slices.Contains([]string{"internal", "private", "available_externally", "appending"}, linkage),
			weak:    strings.HasPrefix(linkage, "weak") || strings.HasPrefix(linkage, "linkonce") || linkage == "common",
		})
	}
	return symbols, others.String()
}

func (o *object) symbol(name string) *symbol {
	i := slices.IndexFunc(o.symbols, func(s *symbol) bool { return s.name == name })
	if i < 0 {
		return nil
	}
	return o.symbols[i]
}

type linker struct {
	objects  []*object
	definers map[string]*object // of the symbols that all modules see
}

// resolve finds the one definition of each symbol.
func (l *linker) resolve(ctx context.Context) error {
	if l.define() != nil {
		// An inline function in a header is defined in each module, but is the module's own.
		for _, o := range l.objects {
			if err := o.hideInline(ctx); err != nil {
				return err
			}
		}
		if err := l.define(); err != nil {
			return err
		}
	}
	return l.check(mayBeTheDrivers)
}

// check fails for a symbol that is used and has no definition that suits it, unless it may be a built-in.
func (l *linker) check(builtIn func(*object, *symbol) bool) error {
	for _, o := range l.objects {
		for _, s := range o.symbols {
			switch definer := l.definers[s.name]; {
			case s.defined:
			case definer == nil && !builtIn(o, s):
				return fmt.Errorf("%w: %s uses %s, which none of them defines", ErrLink, o.source.Name, demangle.Filter(s.name))
			case definer != nil && s.signature() != definer.symbol(s.name).signature():
				return fmt.Errorf("%w: %s has one type in %s, and another in %s", ErrLink, demangle.Filter(s.name), o.source.Name, definer.source.Name)
			}
		}
	}
	return nil
}

func mayBeTheDrivers(_ *object, s *symbol) bool {
	return strings.HasPrefix(s.name, "_") || strings.HasPrefix(s.name, "llvm.") || s.name == "printf" || libraryFunction.MatchString(s.name)
}

var (
	// A name may look like a type, and an attribute may have a comma, or a type, in its parentheses.
	notOfType = regexp.MustCompile(`[%@](?:"[^"]*"|[-\w$.]+)|\b(?:byval|sret|captures|range|nofpclass|target)\([^()]*\)`)
	typeWord  = regexp.MustCompile(`\b(?:void|half|float|double|i\d+|\d+ x)\b`)
	space     = regexp.MustCompile(`addrspace\(\d+\)`)
)

// signature returns what must be the same in each declaration of a symbol: a variable's address space, or the types
// of a function's result and parameters. Of a pointer, only its address space counts.
func (s *symbol) signature() string {
	header, _, _ := strings.Cut(s.text, "\n")
	if !s.function {
		return space.FindString(header)
	}
	result, rest, _ := strings.Cut(header, "@")
	_, params, _ := strings.Cut(notOfType.ReplaceAllString("@"+rest, ""), "(")
	var types []string
	for _, text := range append(strings.Split(enclosed(params), ","), notOfType.ReplaceAllString(result, "")) {
		if strings.Contains(text, "*") || slices.Contains(strings.Fields(text), "ptr") {
			spaces := append([]string{""}, space.FindAllString(text, -1)...)
			types = append(types, "*"+spaces[len(spaces)-1])
		} else {
			types = append(types, strings.Join(typeWord.FindAllString(text, -1), " "))
		}
	}
	return strings.Join(types, ",")
}

func (l *linker) define() error {
	clear(l.definers)
	for _, weak := range []bool{false, true} {
		for _, o := range l.objects {
			for _, s := range o.symbols {
				switch first := l.definers[s.name]; {
				case !s.defined || s.local || s.weak != weak:
				case first == nil:
					l.definers[s.name] = o
				case !weak:
					return fmt.Errorf("%w: %s is defined in both %s and %s", ErrLink, demangle.Filter(s.name), first.source.Name, o.source.Name)
				}
			}
		}
	}
	return nil
}

// hideInline makes the functions local that, by the rules of C99, the module does not give to others.
func (o *object) hideInline(ctx context.Context) error {
	text, err := o.clang.run(ctx, "-S", "-emit-llvm", "-fno-gnu89-inline")
	plain := &object{}
	plain.symbols, _ = splitModule(text)
	for _, s := range o.symbols {
		if same := plain.symbol(s.name); s.function && s.defined && (same == nil || !same.defined || same.local) {
			s.local = true
		}
	}
	return err
}

// merge returns the text of one module with all that the objects have.
func (l *linker) merge() string {
	users := map[string]int{}
	for _, o := range l.objects {
		for _, s := range o.symbols {
			users[s.name]++
		}
	}
	var out strings.Builder
	written, next := map[string]bool{}, 0
	for i, o := range l.objects {
		r := &renamer{prefix: fmt.Sprint("u", i), offset: next, clashing: map[string]*symbol{}}
		var text strings.Builder
		for _, s := range o.symbols {
			switch definer := l.definers[s.name]; {
			case s.local && (users[s.name] > 1 || isNumber(s.name)):
				r.clashing[s.name] = s
			case s.local, definer == o:
			case definer != nil, written[s.name]:
				continue
			default:
				written[s.name] = true
			}
			text.WriteString(s.text)
		}
		for line := range strings.Lines(reference.ReplaceAllStringFunc(text.String()+o.rest, r.rename)) {
			if shared := strings.HasPrefix(line, "%") || strings.HasPrefix(line, "$"); !shared || !written[line] {
				written[line] = shared
				out.WriteString(line)
			}
		}
		next = max(next, r.end)
	}
	return out.String()
}

func isNumber(name string) bool { return strings.Trim(name, "0123456789") == "" }

// A renamer gives one module's own names and numbers their places in the merged one.
type renamer struct {
	prefix      string
	offset, end int
	clashing    map[string]*symbol
}

func (r *renamer) rename(word string) string {
	start := 1
	if strings.HasPrefix(word[1:], `"`) {
		start = 2
	}
	switch word[0] {
	case '!', '#':
		n, _ := strconv.Atoi(word[1:])
		r.end = max(r.end, r.offset+n+1)
		return fmt.Sprint(word[:1], r.offset+n)
	case '%':
		return word[:start] + r.prefix + "." + word[start:]
	case '@':
		name := strings.Trim(word[1:], `"`)
		// A function is known by the start of its name, and a variable by the end.
		if s := r.clashing[unescape(name)]; s != nil && s.function {
			return `@"` + name + "." + r.prefix + `"`
		} else if s != nil {
			return `@"` + r.prefix + "." + name + `"`
		}
	}
	return word
}

// otherMath returns an object with other floating-point options than a function's, whose code that reaches; or nil.
func (l *linker) otherMath(home *object, name string) *object {
	seen := map[*symbol]bool{}
	var search func(o *object, name string) *object
	search = func(o *object, name string) *object {
		s := o.symbol(name)
		if s != nil && !s.local && l.definers[name] != nil {
			o = l.definers[name]
			s = o.symbol(name)
		}
		if s == nil || !s.function || !s.defined || seen[s] {
			return nil
		}
		seen[s] = true
		if !slices.Equal(o.options.Math, home.options.Math) {
			return o
		}
		for _, word := range reference.FindAllString(s.text, -1) {
			if word[0] != '@' {
				continue
			}
			if other := search(o, unescape(strings.Trim(word[1:], `"`))); other != nil {
				return other
			}
		}
		return nil
	}
	if !slices.ContainsFunc(l.objects, func(o *object) bool { return !slices.Equal(o.options.Math, home.options.Math) }) {
		return nil
	}
	return search(home, name)
}
