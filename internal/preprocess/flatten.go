package preprocess

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/textfile"
)

// A flattener writes the text that the witnesses say was read.
type flattener struct {
	*tree
	reached witnesses
	text    strings.Builder
	files   []*csource.File
}

func (t *tree) flatten(reached witnesses) (Settled, error) {
	f := &flattener{tree: t, reached: reached}
	if err := f.visit(t.root); err != nil {
		return Settled{}, err
	}
	text := f.text.String()
	if hidesDirective(text) && !t.certain() {
		return Settled{}, errors.New("it has a _Pragma that may restore a macro or include a file once; use #pragma for that")
	}
	return Settled{text, f.files}, nil
}

// hidesDirective reports whether a text may do by _Pragma what a skeleton does not see.
func hidesDirective(text string) bool {
	if !strings.Contains(text, "_Pragma") {
		return false
	}
	return strings.Contains(text, "pop_macro") || csource.Mentions(text, `"once"`)
}

func (f *flattener) visit(v *visit) error {
	live := []bool{true} // for each conditional that is open
	done, at := 0, csource.Position{File: v.Path, Line: 1}
	// advance writes the text up to an offset, or only its line ends.
	advance := func(to int, keep bool) {
		text := v.Text[done:to]
		breaks := csource.Breaks(text)
		if !keep {
			text = strings.Repeat(" \n", breaks)
		}
		f.text.WriteString(text)
		done, at.Line = to, at.Line+breaks
	}
	for i, d := range v.Directives {
		here := live[len(live)-1]
		advance(d.Start, here)
		spent := d.Opens() || d.Continues() || d.Name == "endif" || d.Includes() || d.IsOnce()
		if here && spent { // any directive keeps a macro's name from a parenthesis after it
			f.text.WriteString("#")
		}
		advance(d.End, here && !spent)
		switch {
		case d.Opens():
			live = append(live, f.reached.has(v.first+i))
		case d.Continues():
			live[len(live)-1] = f.reached.has(v.first + i)
		case d.Name == "endif":
			live = live[:len(live)-1]
		case here && d.Name == "line":
			at = renumbered(at, d)
		case here && d.Includes() && f.reached.has(v.first+i):
			if at.Line < 0 {
				return fmt.Errorf("%s: an #include follows a #line that a macro gives", f.place(v.File, d))
			}
			if err := f.include(v.sites[i].visit, at); err != nil {
				return err
			}
		}
	}
	advance(len(v.Text), true)
	return nil
}

// lostLine stays negative however many lines follow.
const lostLine = -1 << 30

// renumbered returns the position of the end of a #line directive: that before the line that it gives.
func renumbered(at csource.Position, d csource.Directive) csource.Position {
	line, file, ok := d.Place()
	if !ok {
		return csource.Position{Line: lostLine}
	}
	if file != "" {
		at.File = file
	}
	at.Line = line - 1
	return at
}

// include writes a visit in the middle of a line, which then goes on.
func (f *flattener) include(v *visit, at csource.Position) error {
	if f.text.Len() > textfile.MaxBytes {
		return csource.ErrTooLong
	}
	if !slices.Contains(f.files, v.File) {
		f.files = append(f.files, v.File)
	}
	f.text.WriteString("\n" + csource.Line(1, v.Path))
	if err := f.visit(v); err != nil {
		return err
	}
	f.text.WriteString("\n\n" + csource.Line(at.Line, at.File)) // the file's last line may end in a backslash
	return nil
}
