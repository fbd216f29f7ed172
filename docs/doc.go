// Package docs has only tests, which run the manual's examples and follow its links.
package docs
