// Command s3server serves a folder as a bucket on loopback, for the benchmark:
//
//	s3server LATENCY BUCKET FOLDER
//
// It prints the variables that lead to it as one line of JSON, and ends when its input does.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"framefs/internal/s3test"
)

func main() {
	// An interrupt ends the benchmark and so the input, after which the server's data is removed.
	signal.Ignore(os.Interrupt)
	if err := serve(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "s3server:", err)
		os.Exit(1)
	}
}

func serve(args []string) error {
	if len(args) != 3 {
		return errors.New("usage: s3server LATENCY BUCKET FOLDER")
	}
	latency, err := time.ParseDuration(args[0])
	if err != nil {
		return err
	}
	server, err := s3test.Start()
	if err != nil {
		return err
	}
	defer server.Stop()
	if err = server.Upload(args[1], "", os.DirFS(args[2])); err != nil {
		return err
	}
	proxy := server.NewProxy(latency)
	defer proxy.Close()
	if err = json.NewEncoder(os.Stdout).Encode(s3test.Env(proxy.URL)); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
