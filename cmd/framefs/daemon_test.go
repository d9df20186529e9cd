package main

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestDaemonFindsFilesNamedFromTheWorkingDirectory(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("AWS_CONFIG_FILE", "aws/config")
	t.Setenv("AWS_CA_BUNDLE", "")
	t.Setenv("AWS_PROFILE", "lab")
	env := daemonEnvironment()
	for _, want := range []string{"AWS_CONFIG_FILE=" + filepath.Join(dir, "aws/config"), "AWS_CA_BUNDLE=", "AWS_PROFILE=lab"} {
		if !slices.Contains(env, want) {
			t.Errorf("the environment lacks %s", want)
		}
	}
}
