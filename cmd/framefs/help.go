package main

import (
	"context"
	"fmt"
	"io"
	"os"
)

const (
	tagline     = "mount video and robotics datasets as frames or fast-seeking videos, made when they are read"
	exitMeaning = "0 done, 1 failed, 2 wrong usage."
	helpWidth   = 100
)

func init() {
	register(command{
		name:     "help",
		args:     "[COMMAND]",
		summary:  "Show a command's flags and examples",
		examples: []string{"framefs help export"},
		maxArgs:  1,
		setup:    func(*flagSets) action { return help },
	})
}

func help(_ context.Context, args []string) error {
	if len(args) == 0 {
		printOverview(os.Stdout)
		return nil
	}
	c, err := findCommand(args[0])
	if err == nil {
		c.printHelp(os.Stdout)
	}
	return err
}

func printOverview(w io.Writer) {
	fmt.Fprintf(w, "framefs: %s\n\nUsage: framefs COMMAND [FLAGS] [ARGUMENTS]\n\nCommands:\n", tagline)
	for _, name := range commandNames() {
		fmt.Fprintf(w, "  %-11s %s\n", name, commands[name].summary)
	}
	printExamples(w, []string{"framefs mount videos/ mnt", "ls mnt/frames", "framefs unmount mnt"})
	fmt.Fprintf(w, "\n'framefs COMMAND --help' shows a command's flags. Exit status: %s\n", exitMeaning)
}

func (c *command) printHelp(w io.Writer) {
	fmt.Fprintf(w, "Usage: %s\n\n%s.\n", c.usage(), c.summary)
	if c.about != "" {
		fmt.Fprintf(w, "\n%s\n", c.about)
	}
	printExamples(w, c.examples)
	flags, _ := c.prepare()
	for _, g := range flags.groups {
		if g.HasFlags() {
			fmt.Fprintf(w, "\n%s:\n%s", g.Name(), g.FlagUsagesWrapped(helpWidth))
		}
	}
}

func printExamples(w io.Writer, examples []string) {
	fmt.Fprint(w, "\nExamples:\n")
	for _, example := range examples {
		fmt.Fprintf(w, "  %s\n", example)
	}
}
