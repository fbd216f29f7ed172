package cache

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestAnEntryIsFoundOnlyUnderItsOwnKey(t *testing.T) {
	t.Setenv("FUSEC_CACHE", t.TempDir())
	For("ab", "c").Store("kept")
	var got string
	if For("a", "bc").Load(&got) || For("ab").Load(&got) || !For("ab", "c").Load(&got) || got != "kept" {
		t.Errorf("got %q", got)
	}
	other := For("other")
	other.Store("")
	if err := os.Rename(For("ab", "c").path, other.path); err != nil || other.Load(&got) {
		t.Errorf("a file under another's name was taken (%v)", err)
	}
}

func TestADamagedEntryIsMissing(t *testing.T) {
	t.Setenv("FUSEC_CACHE", t.TempDir())
	e := For("key")
	e.Store("some contents")
	whole, _ := os.ReadFile(e.path)
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{whole[:i], flipped} {
			if err := os.WriteFile(e.path, damaged, 0o600); err != nil || e.Load(new(string)) {
				t.Fatalf("damage at byte %d went unseen (%v)", i, err)
			}
		}
	}
	e.Store("mended")
	if !e.Load(new(string)) {
		t.Error("it was not rebuilt")
	}
}

func TestReadersSeeWholeEntries(t *testing.T) {
	t.Setenv("FUSEC_CACHE", t.TempDir())
	For("key").Store(strings.Repeat("x", 1<<16))
	var all sync.WaitGroup
	for _, letter := range []string{"a", "b", "c", "d"} {
		all.Go(func() {
			for range 50 {
				For("key").Store(strings.Repeat(letter, 1<<16))
				var got string
				if !For("key").Load(&got) || got != strings.Repeat(got[:1], 1<<16) {
					t.Error("an entry was missing, or mixed")
				}
			}
		})
	}
	all.Wait()
}

func TestTheOldestEntriesGoAndOtherFilesStay(t *testing.T) {
	t.Setenv("FUSEC_CACHE", t.TempDir())
	var entries []Entry
	for i := 0; len(entries) < 6; i++ {
		if e := For(fmt.Sprint(i)); filepath.Base(e.path)[0] == 'a' {
			entries = append(entries, e)
		}
	}
	entries[0].Store([]byte{1})
	foreign := filepath.Join(Dir(), "a", "notes.txt")
	if err := os.WriteFile(foreign, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, e := range entries[1:] {
		e.Store(make([]byte, folderBytes/3))
		entries[0].Load(new([]byte))
	}
	for i, want := range []bool{true, false, false, false, true, true} {
		if got := entries[i].Load(new([]byte)); got != want {
			t.Errorf("entry %d is there: %t", i, got)
		}
	}
	if _, err := os.Stat(foreign); err != nil {
		t.Error(err)
	}
}

func TestNoCache(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("file", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{"off", "file"} {
		t.Setenv("FUSEC_CACHE", dir)
		For("key").Store(1)
		if For("key").Load(new(int)) {
			t.Errorf("%s holds an entry", dir)
		}
	}
	if names, _ := os.ReadDir("."); len(names) != 1 {
		t.Errorf("files were made: %v", names)
	}
}
