// Package examples holds programs to copy, one in each folder. Each checks its own results.
package examples
