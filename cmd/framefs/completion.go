package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Each script asks the program itself for the candidates, and falls back on file names.
var completionScripts = map[string]string{
	"bash": `_framefs() {
  mapfile -t COMPREPLY < <("$1" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _framefs framefs
`,
	"zsh": `#compdef framefs
_framefs() {
  local -a found
  found=(${(f)"$($words[1] __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _framefs ]]; then _framefs "$@"; else compdef _framefs framefs; fi
`,
	"fish": `complete -c framefs -a '(framefs __complete (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'
`,
}

// completeRequest is the first argument with which the scripts call the program.
const completeRequest = "__complete"

func init() {
	register(command{
		name:    "completion",
		args:    "bash|zsh|fish",
		summary: "Print a script that completes commands and flags in a shell",
		examples: []string{
			"source <(framefs completion bash)",
			"framefs completion fish > ~/.config/fish/completions/framefs.fish",
		},
		words:   slices.Sorted(maps.Keys(completionScripts)),
		minArgs: 1, maxArgs: 1,
		setup: func(*flagSets) action { return printCompletion },
	})
}

func printCompletion(_ context.Context, args []string) error {
	script, ok := completionScripts[args[0]]
	if !ok {
		return usagef("there is no completion for %q; use bash, zsh or fish", args[0])
	}
	_, err := fmt.Print(script)
	return err
}

// complete returns what the last of the words may become. None means any file name.
func complete(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	before, word := words[:len(words)-1], words[len(words)-1]
	// Bash makes three words of --view=flat.
	if word == "=" {
		word = ""
	}
	before = slices.DeleteFunc(slices.Clone(before), func(w string) bool { return w == "=" })
	return slices.DeleteFunc(candidates(before, word), func(c string) bool { return !strings.HasPrefix(c, word) })
}

func candidates(before []string, word string) []string {
	if len(before) == 0 || before[0] == "help" {
		return commandNames()
	}
	c := commands[before[0]]
	if c == nil || slices.Contains(before, "--") {
		return nil
	}
	flags, _ := c.prepare()
	if name, _, ok := strings.Cut(word, "="); ok {
		return prefixed(name+"=", choicesOf(flags.all, name))
	}
	if strings.HasPrefix(word, "-") {
		return prefixed("--", append(flagNames(flags.all), "help"))
	}
	if len(before) == 1 {
		return slices.Clone(c.words)
	}
	return choicesOf(flags.all, before[len(before)-1])
}

func choicesOf(flags *pflag.FlagSet, word string) []string {
	name, isFlag := strings.CutPrefix(word, "--")
	if flag := flags.Lookup(name); isFlag && flag != nil {
		return slices.Clone(flag.Annotations[choicesKey])
	}
	return nil
}

func prefixed(prefix string, words []string) []string {
	for i := range words {
		words[i] = prefix + words[i]
	}
	return words
}
