package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// A command is an entry of the table from which parsing, help, completion and the manual all come.
type command struct {
	name     string
	args     string   // as the usage line shows them
	summary  string   // one line, with no full stop
	about    string   // paragraphs, wrapped at 100 columns
	examples []string // whole command lines
	words    []string // what the first argument may be, if it is not a path

	minArgs, maxArgs int

	// setup declares the flags, and returns what runs once they are parsed.
	setup func(*flagSets) action
}

type action func(ctx context.Context, args []string) error

// many is the maxArgs of a command that takes any number.
const many = -1

var commands = map[string]*command{}

func register(c command) { commands[c.name] = &c }

func commandNames() []string { return slices.Sorted(maps.Keys(commands)) }

// flagSets holds the flags of a command, in the groups in which help shows them.
type flagSets struct {
	groups []*pflag.FlagSet
	all    *pflag.FlagSet // filled once setup has returned
}

// group returns the flags under a heading.
func (f *flagSets) group(heading string) *pflag.FlagSet {
	for _, g := range f.groups {
		if g.Name() == heading {
			return g
		}
	}
	g := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	g.SortFlags = false
	f.groups = append(f.groups, g)
	return g
}

// own returns the group of the command's own flags.
func (f *flagSets) own() *pflag.FlagSet { return f.group("Flags") }

func (c *command) prepare() (*flagSets, action) {
	flags := &flagSets{all: pflag.NewFlagSet(c.name, pflag.ContinueOnError)}
	flags.all.SetOutput(io.Discard)
	flags.own() // comes first
	run := c.setup(flags)
	for _, g := range flags.groups {
		flags.all.AddFlagSet(g)
	}
	return flags, run
}

func dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 {
		printOverview(os.Stderr)
		return exitStatus(exitUsage)
	}
	name, rest := args[0], args[1:]
	switch {
	case name == completeRequest:
		for _, word := range complete(rest) {
			fmt.Println(word)
		}
		return nil
	case isMountHelperCall(args):
		name, rest = "mount", args
	case name == "-h" || name == "--help":
		name = "help"
	case name == "--version":
		name = "version"
	}
	c, err := findCommand(name)
	if err != nil {
		return err
	}
	return c.run(ctx, rest)
}

func findCommand(name string) (*command, error) {
	if c := commands[name]; c != nil {
		return c, nil
	}
	if near := nearest(name, commandNames()); near != "" {
		return nil, usagef("unknown command %q; did you mean '%s'?", name, near)
	}
	return nil, usagef("unknown command %q; use one of %s", name, strings.Join(commandNames(), ", "))
}

func (c *command) run(ctx context.Context, args []string) error {
	flags, run := c.prepare()
	err := flags.all.Parse(args)
	switch n := flags.all.NArg(); {
	case errors.Is(err, pflag.ErrHelp):
		c.printHelp(os.Stdout)
		return nil
	case err != nil:
		return c.flagError(flags.all, err)
	case n < c.minArgs:
		return usagef("too few arguments; usage: %s", c.usage())
	case n > c.maxArgs && c.maxArgs != many:
		return usagef("too many arguments; usage: %s", c.usage())
	}
	return run(ctx, flags.all.Args())
}

func (c *command) usage() string { return strings.TrimSpace("framefs " + c.name + " " + c.args) }

func (c *command) flagError(flags *pflag.FlagSet, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		// "-view" is read as a run of one-letter flags.
		name, _, _ := strings.Cut(unknown.GetSpecifiedShortnames(), "=")
		if name == "" {
			name = unknown.GetSpecifiedName()
		}
		if near := nearest(name, flagNames(flags)); near != "" {
			return usagef("%w; did you mean --%s?", err, near)
		}
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return usagef("--%s %q: %w", invalid.GetFlag().Name, invalid.GetValue(), plainCause(invalid.Unwrap()))
	}
	return usagef("%w; see 'framefs %s --help'", err, c.name)
}

// plainCause says what a flag wants, where its parser only says what went wrong.
func plainCause(err error) error {
	number, ok := errors.AsType[*strconv.NumError](err)
	switch {
	case !ok:
		return err
	case number.Func == "ParseBool":
		return errors.New("use true or false")
	case errors.Is(err, strconv.ErrRange):
		return errors.New("use a smaller number")
	}
	return errors.New("use a whole number from 0")
}

func flagNames(flags *pflag.FlagSet) []string {
	var names []string
	flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}
