package csource

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/textfile"
)

// ErrNeedsPreprocessor marks a source whose files cannot be put in place while its conditions stay.
var ErrNeedsPreprocessor = errors.New("its includes need a preprocessor")

// ErrTooLong marks a source that is too long once its files are in it.
var ErrTooLong = fmt.Errorf("with its includes it has more than %d MiB", textfile.MaxBytes>>20)

// Inline returns a source with the text of each file that it includes in place of the directive, so that it builds
// anywhere. Its conditions stay. A file that is not found stays included: it may be under a condition that is false.
func (s *Finder) Inline(source string) (string, error) {
	in := &inliner{Finder: s}
	err := in.add(NewFile(source), nil)
	text := in.text.String()
	if err == nil && text != source && Mentions(text, "__LINE__") {
		err = fmt.Errorf("%w: its lines must keep their numbers", ErrNeedsPreprocessor)
	}
	return text, err
}

type inliner struct {
	*Finder
	text strings.Builder
}

// OnceMacro returns the name of a macro that can do the work of a file's #pragma once.
func (f *File) OnceMacro() string { return fmt.Sprint("FUSEC_ONCE_", f.Identity) }

// add adds the text of a file, which those with the open identities include.
func (in *inliner) add(f *File, open []int) error {
	if Mentions(f.Text, "__has_include", "__has_include_next") {
		return fmt.Errorf("%w: it uses __has_include", ErrNeedsPreprocessor)
	}
	open = append(slices.Clip(open), f.Identity)
	done := 0
	for _, d := range f.Directives {
		if !d.IsOnce() && !d.Includes() {
			continue
		}
		in.text.WriteString(f.Text[done:d.Start])
		done = d.End
		if d.IsOnce() {
			in.text.WriteString("#define " + f.OnceMacro())
		} else if err := in.include(d, f, open); err != nil {
			return err
		}
	}
	in.text.WriteString(f.Text[done:])
	return nil
}

func (in *inliner) include(d Directive, from *File, open []int) error {
	if d.Name != "include" || d.Header() == "" {
		return fmt.Errorf("%w: %v", ErrNeedsPreprocessor, d)
	}
	f, _, err := in.Find(d.Header(), from)
	switch {
	case err != nil:
		return err
	case in.text.Len() > textfile.MaxBytes:
		return ErrTooLong
	case f == nil:
		in.text.WriteString(d.String())
		return nil
	case slices.Contains(open, f.Identity) && f.closesItself():
		return nil
	case slices.Contains(open, f.Identity):
		return fmt.Errorf("%w: %s includes itself", ErrNeedsPreprocessor, f.Path)
	case f.Once():
		fmt.Fprintf(&in.text, "#ifndef %s\n", f.OnceMacro())
		defer in.text.WriteString("#endif\n")
	}
	defer in.text.WriteString("\n\n") // the last line may end in a backslash
	return in.add(f, open)
}

// closesItself reports whether the file starts by making sure that including it again does nothing.
func (f *File) closesItself() bool {
	guard := f.Guard()
	return f.Directives[0].IsOnce() || guard != "" && f.Directives[1].Name == "define" && f.Directives[1].Word() == guard
}
