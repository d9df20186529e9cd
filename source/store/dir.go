package store

import (
	"io/fs"
	"slices"
	"strings"

	"framefs/dataset"
)

// A Dir is a snapshot of a folder. It is shared, so not to be modified.
type Dir struct {
	Location
	Entries []Entry // sorted by name
}

// An Entry is a folder or a file in a Dir. A link counts as what it leads to, and as a Broken file
// if that is nothing.
type Entry struct {
	Name   string
	IsDir  bool
	Broken bool

	listed fs.DirEntry // nil for a link, whose own details are of no use
}

// ReadDir lists the folder at l. It leaves out sockets, pipes and devices, and stats only links.
func (l Location) ReadDir() (*Dir, error) {
	listed, err := l.FS.ReadDir(l.Path)
	if err != nil {
		return nil, err
	}
	dir := &Dir{Location: l, Entries: make([]Entry, 0, len(listed))}
	for _, d := range listed {
		entry, mode := Entry{Name: d.Name(), listed: d}, d.Type()
		if mode&fs.ModeSymlink != 0 {
			entry.listed = nil
			if info, err := l.Join(entry.Name).Stat(); err == nil {
				mode = info.Mode()
			} else {
				entry.Broken = true
			}
		}
		if entry.IsDir = mode.IsDir(); entry.IsDir || entry.Broken || mode.IsRegular() {
			dir.Entries = append(dir.Entries, entry)
		}
	}
	return dir, nil
}

// Find returns the entry of that name. If a file and a folder share it, as they may in a bucket, it
// returns the first.
func (d *Dir) Find(name string) (Entry, bool) {
	i, ok := slices.BinarySearchFunc(d.Entries, name, func(e Entry, name string) int {
		return strings.Compare(e.Name, name)
	})
	if !ok {
		return Entry{}, false
	}
	return d.Entries[i], true
}

// Info describes an entry. Unlike Stat it costs no request in a bucket, whose listings say it all.
func (d *Dir) Info(e Entry) (fs.FileInfo, error) {
	if e.listed == nil {
		return d.Join(e.Name).Stat()
	}
	return e.listed.Info()
}

// FileOf returns the file that an entry names, at the cost of Info.
func (d *Dir) FileOf(e Entry) (dataset.File, error) {
	info, err := d.Info(e)
	if err != nil {
		return dataset.File{}, err
	}
	return d.Join(e.Name).Version(info)
}
