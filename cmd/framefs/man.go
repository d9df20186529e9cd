package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

func init() {
	register(command{
		name:     "man",
		summary:  "Print the manual page",
		examples: []string{"framefs man | man -l -"},
		setup: func(*flagSets) action {
			return func(context.Context, []string) error {
				printManual(os.Stdout)
				return nil
			}
		},
	})
}

// roff makes text safe anywhere in a manual page, also at the start of a line.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n", "\n"+`\&`).Replace(text)
}

func printManual(w io.Writer) {
	fmt.Fprintf(w, ".TH FRAMEFS 1 \"\" \"framefs %s\"\n.SH NAME\nframefs \\- %s\n", version, tagline)
	fmt.Fprint(w, ".SH SYNOPSIS\n.nf\n")
	for _, name := range commandNames() {
		fmt.Fprintln(w, roff(commands[name].usage()))
	}
	fmt.Fprint(w, ".fi\n.SH COMMANDS\n")

	// A group that several commands share is described once, from the command that has the most of it.
	var headings []string
	shared := map[string]*pflag.FlagSet{}
	for _, name := range commandNames() {
		flags, _ := commands[name].prepare()
		commands[name].printManual(w, flags)
		for _, g := range flags.groups[1:] {
			if shared[g.Name()] == nil {
				headings = append(headings, g.Name())
			} else if len(flagNames(shared[g.Name()])) >= len(flagNames(g)) {
				continue
			}
			shared[g.Name()] = g
		}
	}
	fmt.Fprint(w, ".SH SHARED FLAGS\n")
	for _, heading := range headings {
		fmt.Fprintf(w, ".SS %s\n", heading)
		printManualFlags(w, shared[heading])
	}
	fmt.Fprintf(w, ".SH EXIT STATUS\n%s\n.SH SEE ALSO\n.BR fusermount3 (1),\n.BR fstab (5)\n", exitMeaning)
}

func (c *command) printManual(w io.Writer, flags *flagSets) {
	fmt.Fprintf(w, ".SS %s\n%s\n", roff(c.usage()), roff(strings.TrimSpace(c.summary+".\n"+c.about)))
	printManualFlags(w, flags.own())
	var headings []string
	for _, g := range flags.groups[1:] {
		headings = append(headings, g.Name())
	}
	if len(headings) > 0 {
		fmt.Fprintf(w, ".PP\nShared flags: %s.\n", strings.Join(headings, "; "))
	}
	fmt.Fprintf(w, ".PP\n.EX\n%s\n.EE\n", roff(strings.Join(c.examples, "\n")))
}

func printManualFlags(w io.Writer, g *pflag.FlagSet) {
	g.VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		switch f.DefValue {
		case "", "0", "false", "[]":
		default:
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(w, ".TP\n.B %s\n%s\n", roff(name), roff(usage))
	})
}
