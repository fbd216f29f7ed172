package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestWriteWhole(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	for _, step := range []struct {
		text, want string
		fault      error
	}{{"first", "first", nil}, {"half of", "first", io.ErrShortWrite}, {"second", "second", nil}} {
		err := writeWhole(path, func(w io.Writer) error {
			_, err := io.WriteString(w, step.text)
			return errors.Join(err, step.fault)
		})
		got, _ := os.ReadFile(path)
		if files, _ := os.ReadDir(dir); !errors.Is(err, step.fault) || string(got) != step.want || len(files) != 1 {
			t.Errorf("writing %q gave %v, and left %q among %v", step.text, err, got, files)
		}
	}
}

func TestAnInterruptLeavesNoPartOfAFile(t *testing.T) {
	dir := t.TempDir()
	_ = writeWhole(filepath.Join(dir, "out"), func(io.Writer) error {
		removeUnfinished()
		if files, _ := os.ReadDir(dir); len(files) > 0 {
			t.Errorf("%v would be left", files)
		}
		return nil
	})
}
