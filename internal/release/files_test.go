package release

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/devicetest"
)

// graph.yaml uses nearly every key of the format. The release saved it as saved/graph.yaml, compiled it to bundle.json, and ran
// it to give results/. Its arithmetic is exact, so every device must give those bytes.

func TestGraphFiles(t *testing.T) {
	for _, path := range []string{"graph.yaml", "saved/graph.yaml"} {
		for _, mode := range []fusec.Option{fusec.Fuse(fusec.Never), fusec.Fuse(fusec.Always)} {
			d := devicetest.Open(t)
			file, err := graphfile.Load(t.Context(), d, filepath.Join("testdata", path), graphfile.Options{})
			must(t, err)
			x, err := file.Graph.Finalize(t.Context(), mode)
			must(t, err)
			checkResults(t, path, d, file, x)
		}
	}
}

func TestBundle(t *testing.T) {
	d := devicetest.Open(t)
	data := read(t, "testdata/bundle.json")
	for mark, name := range map[string]string{`"DEVICE"`: d.Info().Name, `"PLATFORM"`: d.Info().Platform} {
		quoted, err := json.Marshal(name)
		must(t, err)
		data = bytes.Replace(data, []byte(mark), quoted, 1)
	}
	file, x, err := graphfile.LoadBundle(t.Context(), d, "bundle.json", data, graphfile.Options{})
	must(t, err)
	checkResults(t, "bundle.json", d, file, x)

	var written struct {
		Report struct {
			Commands int
			Remarks  []struct{ Code, Message string }
		}
	}
	must(t, json.Unmarshal(data, &written))
	report := x.Report()
	if report.Commands != written.Report.Commands || len(report.Remarks) != len(written.Report.Remarks) {
		t.Fatalf("the report is %+v, and was written as %+v", report, written.Report)
	}
	for i, want := range written.Report.Remarks {
		if got := report.Remarks[i]; got.Code != want.Code || got.Message != want.Message {
			t.Errorf("a remark is %+v, and was written as %+v", got, want)
		}
	}
}

func checkResults(t *testing.T, name string, d *fusec.Device, file *graphfile.File, x *fusec.Executable) {
	q, err := d.NewQueue()
	must(t, err)
	must(t, file.Initialize(t.Context()))
	_, err = q.Submit(x)
	must(t, err)
	must(t, q.Wait(t.Context()))
	got := map[string][]byte{}
	for _, b := range file.Buffers {
		if !b.Internal {
			got[b.Name], err = b.Read(t.Context())
			must(t, err)
		}
	}
	results, _ := filepath.Glob("testdata/results/*.npy")
	if len(results) != len(got) {
		t.Errorf("%s has %d buffers, and had %d", name, len(got), len(results))
	}
	for _, path := range results {
		// The header of a .npy file ends with its first line. The arena's internal range may hold anything.
		_, want, _ := bytes.Cut(read(t, path), []byte("\n"))
		buffer := strings.TrimSuffix(filepath.Base(path), ".npy")
		if buffer == "arena" {
			want, got[buffer] = want[:len(want)/2], got[buffer][:len(want)/2]
		}
		if !bytes.Equal(got[buffer], want) {
			t.Errorf("%s: %s is %x, and was %x", name, buffer, got[buffer], want)
		}
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
