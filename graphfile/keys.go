package graphfile

import _ "embed" // for the schema

//go:embed schema.json
var schema string

// Schema returns a JSON Schema of graph files, with which an editor can complete and check them.
func Schema() string { return schema }

// keys lists the keys of each kind of mapping. schema.json has a definition of the same name for each.
var keys = map[string][]string{
	"file":     {"version", "params", "sizes", "programs", "buffers", "queue", "commands", "$schema"},
	"program":  {"file", "source", "options", "name", "headers", "link", "constants"},
	"unit":     {"file", "source", "options", "headers"},
	"buffer":   {"type", "count", "init", "internal", "no_init", "scope", "internal_ranges", "variable"},
	"random":   {"random"},
	"kernel":   {"kernel", "global", "local", "offset", "args", "id", "after"},
	"fill":     {"fill", "value", "count", "type", "id", "after"},
	"copy":     {"copy", "to", "count", "type", "id", "after"},
	"repeat":   {"repeat", "as", "commands"},
	"while":    {"while", "limit", "type", "commands", "id", "after"},
	"if":       {"if", "type", "commands", "else", "id", "after"},
	"kind":     {"kind", "id", "after"},
	"argument": {"local", "load", "bytes"},
}

// The words that some keys take. The first is the default, if there is one.
var (
	queues    = []string{"in-order", "out-of-order", "explicit"}
	scopes    = []string{"item", "group"}
	orderings = []string{"barrier", "fence", "empty"}
)

// ownPrefix starts the keys at the top of a file that are the user's own, as a place for anchors.
const ownPrefix = "x-"
