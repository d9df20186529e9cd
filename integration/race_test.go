//go:build race

package integration

// The program is built with the race detector whenever the tests are.
func init() { buildFlags = append(buildFlags, "-race") }
