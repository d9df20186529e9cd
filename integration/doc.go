// Package integration tests the built program on real mounts, as a user would run it. It has no
// code but its tests; harness_test.go starts the program, and fixtures_test.go makes and reads files.
package integration
