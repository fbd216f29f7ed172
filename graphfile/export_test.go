package graphfile

// What the schema must agree with.
var (
	Keys                      = keys
	Queues, Scopes, Orderings = queues, scopes, orderings
)
