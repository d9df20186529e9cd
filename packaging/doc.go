// Package packaging holds the scripts behind `make install` and `make dist`, and their tests.
//
// The tests have the build tag dist: `make test-dist` and `make test-install` run them.
package packaging
