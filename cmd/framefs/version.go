package main

import (
	"context"
	"fmt"
	"runtime"
)

// version is set by the build.
var version = "unknown"

func init() {
	register(command{
		name:     "version",
		summary:  "Print the version",
		examples: []string{"framefs version"},
		setup:    func(*flagSets) action { return printVersion },
	})
}

func printVersion(context.Context, []string) error {
	_, err := fmt.Printf("framefs %s (%s, %s/%s)\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
