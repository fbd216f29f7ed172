//go:build linux

package compiler

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/clang"
	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/spirv"
	"github.com/fusec/fusec/runtime"
)

const (
	// keepOpen is how long a device stays open with no work. A context on a GPU takes memory from the program.
	keepOpen = 10 * time.Second
	// patience bounds one piece of work, as far as that can be stopped.
	patience     = 2 * time.Minute
	keptPrograms = 256
)

// A workshop is the compiler's own context on the program's device. It does one piece of work at a time.
type workshop struct {
	sync.Mutex
	name     deviceName
	builder  *program.Builder
	programs map[string][]*program.Program // by the digest of their origin
	closer   *time.Timer
}

// use does some work, while no other process that shares the cache does any on the same subject.
func (s *workshop) use(ctx context.Context, subject string, work func(context.Context) error) (err error) {
	s.Lock()
	defer s.Unlock()
	defer claim(subject)()
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("fusec has a fault: %v", fault)
		}
		if s.closer == nil {
			s.closer = time.AfterFunc(keepOpen, s.closeIfIdle)
		}
		s.closer.Reset(keepOpen)
	}()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return work(ctx)
}

// claim locks one byte of a file in the cache. Without the lock, work is at worst done twice.
func claim(subject string) (release func()) {
	folder := cache.Dir()
	if folder == "" || os.MkdirAll(folder, 0o700) != nil {
		return func() {}
	}
	file, err := os.OpenFile(filepath.Join(folder, "claims"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return func() {}
	}
	hash := fnv.New32()
	hash.Write([]byte(subject))
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(hash.Sum32()), Len: 1}
	for start := time.Now(); unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &lock) == unix.EAGAIN && time.Since(start) < patience; {
		time.Sleep(20 * time.Millisecond)
	}
	return func() { _ = file.Close() }
}

// find returns the place of a device among all.
func (n deviceName) find() (runtime.Device, int, error) {
	devices, err := runtime.Devices()
	if err != nil {
		return runtime.Device{}, 0, err
	}
	for i, d := range devices {
		if d.Platform == strings.TrimSpace(n.platform) && d.Name == strings.TrimSpace(n.name) && d.Driver == strings.TrimSpace(n.driver) {
			return d, i, nil
		}
	}
	return runtime.Device{}, 0, fmt.Errorf("the compiler's process does not find the device %q of %q", n.name, n.platform)
}

func (s *workshop) open(name deviceName) error {
	if s.builder != nil && s.name == name && len(s.programs) < keptPrograms {
		return nil
	}
	s.close()
	info, _, err := name.find()
	if err != nil {
		return err
	}
	c, err := info.Open()
	if err != nil {
		return err
	}
	d, err := exec.NewDevice(c)
	if err != nil {
		return err
	}
	s.name, s.builder, s.programs = name, &program.Builder{Device: d}, map[string][]*program.Program{}
	return nil
}

func (s *workshop) close() {
	if s.builder != nil {
		_ = s.builder.Close() // it has run nothing that could have failed
	}
	s.builder = nil
}

func (s *workshop) closeIfIdle() {
	if s.TryLock() {
		defer s.Unlock()
		s.close()
	}
}

// abandon removes the workshop's temporary files, if its work stops soon enough. A driver's build cannot be stopped.
func (s *workshop) abandon() {
	closed := make(chan struct{})
	go func() {
		s.Lock()
		s.close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(100 * time.Millisecond):
	}
}

// build returns the program of an origin on the open device, or one for each of its modules that has kernels.
func (s *workshop) build(ctx context.Context, o *origin) (all []*program.Program, _ error) {
	if known := s.programs[o.digest]; known != nil || o.err != nil {
		return known, o.err
	}
	modules, err := o.recipe.modules()
	if err != nil {
		return nil, err
	}
	for _, m := range modules {
		p, err := s.builder.BuildModule(ctx, m)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	if modules == nil {
		p, err := s.builder.Build(ctx, o.sources, o.recipe.Linked, true)
		if err := cmp.Or(err, o.recheck()); err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	s.programs[o.digest] = all
	return all, nil
}

// frontEnd tells one set of clang and llvm-spirv from another, and from none.
func frontEnd() string {
	path, _ := clang.Find()
	return fmt.Sprint(lo.Map(append(spirv.Translators(), path), func(tool string, _ int) string { return cache.Stamp(tool) }))
}
