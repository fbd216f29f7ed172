// Package cache keeps the results of slow work on disk, for this process and for others.
//
// An entry is one file, named by a hash of all that it depends on, and starting with a hash of that name and of its
// contents. It is written under another name and then renamed, so a reader sees all of it or none; one that is
// damaged all the same counts as missing. Nothing here fails: without a cache, the work is simply done again.
package cache

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// Entries go into 16 folders by their first digit. Each is trimmed by itself, so no write reads more than one.
const (
	folderBytes   = 16 << 20
	folderEntries = 512
)

// Dir returns the cache's folder, or "" if there is to be none.
func Dir() string {
	switch dir := os.Getenv("FUSEC_CACHE"); dir {
	case "off":
		return ""
	case "":
		if base, err := os.UserCacheDir(); err == nil {
			return filepath.Join(base, "fusec")
		}
		return ""
	default:
		return dir
	}
}

const module = "github.com/fusec/fusec"

// build identifies the code of fusec: by its checksum if it is a published module, and else by the program's file.
var build = sync.OnceValue(func() string {
	var recorded string // which tells builds apart where files have no times
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = info.String()
		for _, m := range append(slices.Clip(info.Deps), &info.Main) {
			if m.Path == module && m.Sum != "" && m.Replace == nil {
				return m.Sum
			}
		}
	}
	path, _ := os.Executable()
	if stamp := Stamp(path); stamp != "" {
		return stamp + recorded
	}
	return ""
})

// Stamp returns a string that changes when a file is replaced, or "" if there is no such file.
func Stamp(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	info, err := os.Stat(target)
	if err != nil {
		return ""
	}
	return fmt.Sprint(target, " ", info.Size(), " ", info.ModTime().UnixNano())
}

// An Entry is the place of one result. The zero Entry holds nothing, and takes nothing.
type Entry struct{ path string }

// For returns the entry for a result that depends on some strings, and on fusec's own code.
func For(parts ...string) Entry {
	dir := Dir()
	if dir == "" || build() == "" {
		return Entry{}
	}
	hash := sha256.New()
	for _, part := range append(slices.Clip(parts), build()) {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	name := hex.EncodeToString(hash.Sum(nil))
	return Entry{filepath.Join(dir, name[:1], name)}
}

func (e Entry) seal(contents []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(filepath.Base(e.path)))
	hash.Write(contents)
	return hash.Sum(nil)
}

// Load reads the entry into what a pointer points to, and reports whether it could.
func (e Entry) Load(into any) bool {
	if info, err := os.Stat(e.path); err != nil || !info.Mode().IsRegular() || info.Size() > folderBytes {
		return false
	}
	data, err := os.ReadFile(e.path)
	if err != nil || len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], e.seal(data[sha256.Size:])) {
		return false
	}
	_ = os.Chtimes(e.path, time.Time{}, time.Now()) // it is then among the last to go
	return gob.NewDecoder(bytes.NewReader(data[sha256.Size:])).Decode(into) == nil
}

// Store writes the entry, if it can.
func (e Entry) Store(value any) {
	var contents bytes.Buffer
	folder := filepath.Dir(e.path)
	if e.path == "" || gob.NewEncoder(&contents).Encode(value) != nil || contents.Len() > folderBytes/2 || os.MkdirAll(folder, 0o700) != nil {
		return
	}
	f, err := os.CreateTemp(folder, filepath.Base(e.path)+".*")
	if err != nil {
		return
	}
	_, err = f.Write(append(e.seal(contents.Bytes()), contents.Bytes()...))
	if cmp.Or(err, f.Close()) != nil || os.Rename(f.Name(), e.path) != nil {
		_ = os.Remove(f.Name())
	}
	trim(folder)
}

// ours matches the names of entries, and of those that a process did not finish. No other file is ever removed.
var ours = regexp.MustCompile(`^[0-9a-f]{64}(\.\d+)?$`)

// trim removes the entries of a folder that were used longest ago, until it is within its bounds.
func trim(folder string) {
	names, _ := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, name := range names {
		if info, err := name.Info(); err == nil && ours.MatchString(info.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for i, info := range files {
		size += info.Size()
		if size > folderBytes || i >= folderEntries {
			_ = os.Remove(filepath.Join(folder, info.Name()))
		}
	}
}
