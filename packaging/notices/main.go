// Notices prints the licences of the Go modules in a program, and of the conda packages that hold
// the libraries that are bundled with it.
//
//	notices PROGRAM ENVIRONMENT [LIBRARY...]
//
// Each LIBRARY is a path within ENVIRONMENT/lib.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const preface = `Third-party notices

framefs itself is under the MIT licence: see LICENSE. It holds or loads the software below.

The FFmpeg that is bundled in lib/framefs, where there is one, is built with x264 and x265 and is
under version 3 or later of the GNU General Public License. So is the bundle as a whole. Whoever
passes it on must keep these notices, and offer the source of framefs and of its GPL, LGPL and MPL parts.
Each conda package below holds its build recipe, with the address of its source and its patches,
in info/recipe.
`

// A component is software by others.
type component struct {
	name  string   // with its version
	facts []string // lines about it
	texts []string // paths of its licence files
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "notices:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: notices PROGRAM ENVIRONMENT [LIBRARY...]")
	}
	modules, err := goModules(args[0])
	if err != nil {
		return err
	}
	packages, err := condaPackages(args[1], args[2:])
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	fmt.Fprint(out, preface)
	for _, c := range append(modules, packages...) {
		if err := c.print(out); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (c component) print(w io.Writer) error {
	fmt.Fprintf(w, "\n%s\n== %s\n", strings.Repeat("=", 100), c.name)
	for _, fact := range c.facts {
		fmt.Fprintln(w, fact)
	}
	if len(c.texts) == 0 {
		fmt.Fprintln(w, "It comes with no licence file.")
	}
	for _, path := range c.texts {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "\n--- %s\n\n%s\n", filepath.Base(path), text)
	}
	return nil
}
