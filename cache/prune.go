package cache

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// framefs removes a file only if it has one of these names and lies in one of these areas.
var (
	ourArea   = regexp.MustCompile(`^(index|sizes|data)-v[0-9]+$`)
	ourSubdir = regexp.MustCompile(`^[0-9a-f]{2}$`)
	ourName   = regexp.MustCompile(`^(table|[0-9a-f]{16}\.pack|[0-9a-f]{32}\.(file|rec))(\.[A-Z2-7]+\.tmp)?$`)
)

// An Amount counts files on disk and their bytes.
type Amount struct {
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
}

// A Usage is what a cache folder holds.
type Usage struct {
	Rendered  Amount `json:"rendered"`
	Sizes     Amount `json:"sizes"`
	Records   Amount `json:"indexes"`
	Leftovers Amount `json:"leftovers"` // temporaries, and the files of other formats
}

// Bytes is the total.
func (u Usage) Bytes() int64 {
	return u.Rendered.Bytes + u.Sizes.Bytes + u.Records.Bytes + u.Leftovers.Bytes
}

// Measure counts what framefs wrote in dir. A missing dir holds nothing.
func Measure(dir string) (Usage, error) {
	var u Usage
	err := walk(dir, func(area, _ string, info fs.FileInfo) error {
		if !info.IsDir() {
			u.of(area, info).add(info)
		}
		return nil
	})
	return u, err
}

// PruneOptions says what Prune spares. With none set it removes all rendered files and leftovers.
type PruneOptions struct {
	KeepBytes int64         // spare this much of the rendered files that were used last
	KeepAge   time.Duration // spare what was used, or for a record written, within this time
	All       bool          // do not spare records and known sizes
}

// Prune removes files that framefs wrote in dir, and returns what it removed. It is safe while
// mounts use the folder.
func Prune(dir string, opts PruneOptions) (Usage, error) {
	// An error here comes again in the walk.
	files, total, _ := listData(filepath.Join(dir, dataArea))
	spared := map[string]bool{}
	for _, f := range files {
		spared[f.name] = total <= opts.KeepBytes
		total -= f.size
	}
	var u Usage
	err := walk(dir, func(area, path string, info fs.FileInfo) error {
		switch amount := u.of(area, info); {
		case info.IsDir():
			_ = os.Remove(path) // fails unless it is empty
		case opts.KeepAge > 0 && time.Since(info.ModTime()) < opts.KeepAge:
		case amount == &u.Rendered && spared[info.Name()]:
		case (amount == &u.Records || amount == &u.Sizes) && !opts.All:
		default:
			if err := os.Remove(path); err != nil {
				return err
			}
			amount.add(info)
		}
		return nil
	})
	return u, err
}

// of returns the amount that a file counts towards.
func (u *Usage) of(area string, info fs.FileInfo) *Amount {
	switch {
	case strings.HasSuffix(info.Name(), tempSuffix):
	case area == dataArea:
		return &u.Rendered
	case area == sizeArea:
		return &u.Sizes
	case area == recordArea:
		return &u.Records
	}
	return &u.Leftovers
}

func (a *Amount) add(info fs.FileInfo) {
	a.Files++
	a.Bytes += info.Size()
}

// walk visits framefs's files in a cache folder, and each of its subfolders after the files in
// that. It follows no link, and goes on past errors to return the first.
func walk(root string, visit func(area, path string, info fs.FileInfo) error) error {
	var first error
	note := func(err error) {
		if !errors.Is(err, fs.ErrNotExist) {
			first = cmp.Or(first, err)
		}
	}
	var descend func(dir, area string, subdirs *regexp.Regexp)
	descend = func(dir, area string, subdirs *regexp.Regexp) {
		entries, err := os.ReadDir(dir)
		note(err)
		for _, e := range entries {
			path := filepath.Join(dir, e.Name())
			if e.IsDir() && subdirs.MatchString(e.Name()) {
				descend(path, cmp.Or(area, e.Name()), ourSubdir)
			} else if area == "" || !e.Type().IsRegular() || !ourName.MatchString(e.Name()) {
				continue
			}
			info, err := e.Info()
			if err == nil {
				err = visit(area, path, info)
			}
			note(err)
		}
	}
	descend(root, "", ourArea)
	return first
}
