package main

import (
	"slices"
	"strings"
	"testing"
)

func TestExamplesParse(t *testing.T) {
	t.Setenv("SLURM_ARRAY_TASK_ID", "0")
	t.Setenv("SLURM_ARRAY_TASK_COUNT", "1")
	for name, c := range commands {
		if len(c.examples) == 0 {
			t.Errorf("%s has no example", name)
		}
		for _, example := range c.examples {
			_, line, ok := strings.Cut(example, "framefs "+name)
			if end := strings.IndexAny(line, "|>)"); end >= 0 {
				line = line[:end]
			}
			flags, _ := c.prepare()
			if err := flags.all.Parse(strings.Fields(line)); !ok || err != nil || flags.all.NArg() < c.minArgs {
				t.Errorf("%s: %v", example, err)
			}
		}
	}
}

func TestSuggestions(t *testing.T) {
	for line, want := range map[string]string{
		"umount x":              "did you mean 'unmount'?",
		"exprot a b":            "did you mean 'export'?",
		"mount --seed -1 a b":   "use a whole number",
		"zzz":                   "use one of",
		"mount --strid 2 a b":   "did you mean --stride?",
		"mount --cache_mem=1 a": "did you mean --cache-mem?",
		"export -view flat a b": "did you mean --view?",
		"mount --frobnicate":    "see 'framefs mount --help'",
	} {
		if err := dispatch(t.Context(), strings.Fields(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"m":                   "man mount",
		"help ex":             "export",
		"mount --cache-d":     "--cache-dir --cache-disk",
		"mount a --view f":    "frames flat",
		"mount --fit =":       "crop stretch",
		"mount --fit = s":     "stretch",
		"export --codec=h":    "--codec=h264 --codec=hevc",
		"completion ":         "bash fish zsh",
		"mount vid":           "",
		"run a -- python --v": "",
	} {
		if got := complete(strings.Split(line, " ")); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestManualHasEveryFlag(t *testing.T) {
	var manual strings.Builder
	printManual(&manual)
	text := strings.ReplaceAll(manual.String(), `\-`, "-")
	for name, c := range commands {
		flags, _ := c.prepare()
		for _, flag := range flagNames(flags.all) {
			if !slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool {
				return strings.HasPrefix(line, ".B ") && strings.Contains(line+" ", "--"+flag+" ")
			}) {
				t.Errorf("%s --%s is not described", name, flag)
			}
		}
	}
}
