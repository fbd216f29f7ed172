package layer

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
)

// A Report sums up what the layer did in all of a command's processes.
type Report struct {
	// Commands counts the kernels, copies and fills that they enqueued, and Launches those that the driver got for them.
	Commands int64       `json:"commands"`
	Launches int64       `json:"launches"`
	Remarks  []ir.Remark `json:"remarks"`
}

// Obstacles has what each count of tally.h says of commands that were not fused.
var Obstacles = map[string]string{
	"wait":        "had no other in their window, since the program waited for each",
	"flush":       "had no other in their window, since the program flushed after each",
	"transfer":    "had no other in their window, since the program read, wrote or mapped memory after each",
	"idle":        "had no other in their window, since the program enqueued nothing more for a while",
	"other-queue": "had no other in their window, since another queue needed their memory or their event",
	"interrupted": "had no other in their window, since the next was one that fusec does not hold",
	"replay":      "had no other in their window, since their command buffer had none",
	"image":       "used images, or memory of another API",
	"svm":         "used shared virtual memory with atomics, memory that no OpenCL function allocated, or a list of the memory that they may reach",
	"user-event":  "came while a user event was not set, which other commands might have waited for",
	"no-source":   "ran kernels whose source fusec does not have",
	"unusual":     "were of a kind that fusec does not hold, or had arguments that it left to the driver to judge",
	"aside":       "came while fusing was off",
	"skipped":     "were not held, since windows like theirs had not gained: the program waits too often, or nothing in them fuses",
	"new":         "were in windows that had not come before",
	"compiling":   "ran while their plan was being compiled; --sync waits for it",
	"no-gain":     "were in windows that fusing does not speed up",
}

// ReadReport reads the folder that the layer has had as its tally.
func ReadReport(folder string) (Report, error) {
	counts, err := readCounts(folder)
	if err != nil {
		return Report{}, err
	}
	r := Report{Commands: counts["commands"], Launches: counts["launches"], Remarks: []ir.Remark{}}
	if counts["processes"] == 0 {
		r.Remarks = append(r.Remarks, ir.Remark{Code: "not-loaded", Warning: true,
			Message: "no process loaded the layer: the command does not use OpenCL, or clears its environment, or its loader knows neither OPENCL_LAYERS nor OCL_ICD_FILENAMES"})
	}
	met := lo.Filter(lo.Keys(Obstacles), func(name string, _ int) bool { return counts[name] > 0 })
	slices.SortFunc(met, func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	for _, name := range met {
		r.Remarks = append(r.Remarks, ir.Remark{Code: name, Message: fmt.Sprintf("%d of the commands %s", counts[name], Obstacles[name])})
	}
	notes, err := readOptional(folder, "notes")
	for _, note := range lo.Compact(lo.Uniq(strings.Split(string(notes), "\x00"))) {
		code, message, _ := strings.Cut(note, " ")
		r.Remarks = append(r.Remarks, ir.Remark{Code: code, Message: message, Warning: slices.Contains(Failures, code)})
	}
	return r, err
}

// Failures are the codes of the remarks that say that something has gone wrong.
var Failures = []string{"compiler-lost", "not-compiled", "plan-failed", "not-strict", "not-recorded", "late-error", "stood-aside", "no-clang", "bad-mark", "read-internal"}

func readOptional(folder, name string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(folder, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func readCounts(folder string) (map[string]int64, error) {
	data, err := readOptional(folder, "counts")
	counts := map[string]int64{}
	var record struct {
		Name  [24]byte
		Count int64
	}
	for from := bytes.NewReader(data); binary.Read(from, binary.NativeEndian, &record) == nil; {
		counts[string(bytes.TrimRight(record.Name[:], "\x00"))] = record.Count
	}
	return counts, err
}

// Summary returns a few lines: the totals, what has gone wrong, what was fused, and what stood in the way most.
func (r Report) Summary() string {
	lines := []string{fmt.Sprintf("fusec: %s ran as %s", english.Plural(int(r.Commands), "command", ""), english.Plural(int(r.Launches), "launch", "launches"))}
	kinds := lo.GroupBy(r.Remarks, func(m ir.Remark) string {
		switch {
		case m.Warning:
			return "warning"
		case m.Code == "window":
			return m.Code
		}
		return lo.Ternary(lo.HasKey(Obstacles, m.Code), "obstacle", "")
	})
	const few = 3
	for _, kind := range []string{"warning", "window", "obstacle"} {
		for _, m := range lo.Subset(kinds[kind], 0, few) {
			lines = append(lines, m.Message)
		}
	}
	if more := len(r.Remarks) - (len(lines) - 1); more > 0 {
		lines = append(lines, fmt.Sprintf("--report FILE has %s", english.Plural(more, "more remark", "")))
	}
	return strings.Join(lines, "\n  ") + "\n"
}
