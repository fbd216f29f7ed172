package ir

// A Remark tells why something was not done, or warns of something in the graph.
type Remark struct {
	// Code is stable from release to release.
	Code    string `json:"code"`
	Message string `json:"message"`
	// Commands numbers the recorded commands that the remark is about.
	Commands []int `json:"commands,omitempty"`
	// Warning marks a likely fault in the graph.
	Warning bool `json:"warning,omitempty"`
}

// A GraphError is a fault in a graph that the passes found.
type GraphError struct {
	// Code is stable from release to release.
	Code    string
	Message string
	// Commands numbers the recorded commands at fault.
	Commands []int
}

func (e *GraphError) Error() string { return e.Message }
