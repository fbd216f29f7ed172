package graphfile_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/number"
)

var schema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(graphfile.Schema()))
	if err != nil {
		return nil, err
	}
	c := jsonschema.NewCompiler()
	if err := c.AddResource("graph.schema.json", document); err != nil {
		return nil, err
	}
	return c.Compile("graph.schema.json")
})

func validate(t *testing.T, text string) error {
	var document any
	check(t, yaml.Unmarshal([]byte(text), &document))
	return get(schema())(t).Validate(document)
}

func TestSchemaHasTheReadersKeys(t *testing.T) {
	type definition struct {
		Properties map[string]definition
		Enum       []string
	}
	var s struct{ Definitions map[string]definition }
	check(t, json.Unmarshal([]byte(graphfile.Schema()), &s))
	same := func(what string, got, want []string) {
		got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
		if !slices.Equal(got, want) {
			t.Errorf("%s: the schema has %v, and the reader %v", what, got, want)
		}
	}
	manual := string(get(os.ReadFile("../docs/graph-files.md"))(t))
	for name := range s.Definitions {
		same(name, slices.Collect(maps.Keys(s.Definitions[name].Properties)), graphfile.Keys[name])
	}
	for name, keys := range graphfile.Keys {
		same(name, slices.Collect(maps.Keys(s.Definitions[name].Properties)), keys)
		for _, key := range keys {
			if !strings.Contains(manual, key) {
				t.Errorf("the manual lacks the key %s", key)
			}
		}
	}
	same("queue", s.Definitions["file"].Properties["queue"].Enum, graphfile.Queues)
	same("scope", s.Definitions["buffer"].Properties["scope"].Enum, graphfile.Scopes)
	same("kind", s.Definitions["ordering"].Enum, graphfile.Orderings)
	var types []string
	for _, scalar := range number.Scalars {
		for lanes := range 17 {
			if t, ok := number.TypeNamed(number.Type{Scalar: scalar, Lanes: lanes}.String()); ok {
				types = append(types, t.String())
			}
		}
	}
	same("type", s.Definitions["type"].Enum, types)
}

func TestSchemaTakesEveryExample(t *testing.T) {
	for _, pattern := range []string{"../testdata/cases/*/*.yaml", "../bench/workloads/*.yaml"} {
		paths := get(filepath.Glob(pattern))(t)
		if len(paths) == 0 {
			t.Error("nothing matches ", pattern)
		}
		for _, path := range paths {
			if err := validate(t, string(get(os.ReadFile(path))(t))); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestSchemaRefusesFaults(t *testing.T) {
	check(t, validate(t, graph))
	for _, c := range [][2]string{
		{"version: 1", "version: 2"}, {"buffers:", "bufers:"}, {"type: int", "type: flaot"}, {"count: n, ", ""},
		{"global: n", "global: [1, 2, 3, 4]"}, {"args:", "arg:"}, {"[x, y]", "[x, {local: 1, load: x}]"}, {"- source", "- file: k.cl\n    source"},
	} {
		if validate(t, strings.Replace(graph, c[0], c[1], 1)) == nil {
			t.Errorf("the schema takes %q", c[1])
		}
	}
}
