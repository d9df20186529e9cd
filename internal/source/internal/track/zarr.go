package track

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"framefs/decode/arrays"
	"framefs/internal/dataset"
	"framefs/internal/source/store"
)

// Parallel is how many small reads are under way at once, to hide the latency of a bucket.
const Parallel = 16

// IsZarr reports whether a folder is the top of a zarr.
func IsZarr(dir *store.Dir) bool {
	return slices.ContainsFunc([]string{"zarr.json", ".zarray", ".zgroup"}, func(name string) bool {
		_, ok := dir.Find(name)
		return ok
	})
}

// ZarrFolder opens one version of a zarr that is a folder, and returns its identity too. The identity covers
// all its files, since a writer may add or rewrite any chunk alone.
func (r *Reader) ZarrFolder(ctx context.Context, at store.Location, label string) (*arrays.Stack, string, error) {
	t := &zarrFiles{top: at, files: map[string]dataset.File{}, folders: map[string][]string{}}
	if err := t.read(ctx); err != nil {
		return nil, "", err
	}
	var ids []string
	for _, key := range slices.Sorted(maps.Keys(t.files)) {
		ids = append(ids, t.files[key].ID())
	}
	stack, err := r.arrays.ZarrFolder(ctx, arrays.Folder{Name: at.String(), File: t.file, List: t.list}, label)
	return stack, dataset.ID(ids), err
}

// zarrFiles is a snapshot of all that is below a folder, by the path from it.
type zarrFiles struct {
	top store.Location

	mu      sync.Mutex // guards the maps while they are read in
	files   map[string]dataset.File
	folders map[string][]string
}

func (t *zarrFiles) read(ctx context.Context) error {
	for level := []string{""}; len(level) > 0; {
		work, failed := errgroup.WithContext(ctx)
		work.SetLimit(Parallel)
		for _, key := range level {
			work.Go(func() (err error) {
				defer dataset.CatchPanic(&err)
				if err := failed.Err(); err != nil {
					return err
				}
				return t.readFolder(key)
			})
		}
		if err := work.Wait(); err != nil {
			return err
		}
		var next []string
		for _, key := range level {
			for _, name := range t.folders[key] {
				next = append(next, path.Join(key, name))
			}
		}
		level = next
	}
	return nil
}

func (t *zarrFiles) readFolder(key string) error {
	dir, err := t.top.Join(key).ReadDir()
	if err != nil {
		return err
	}
	for _, e := range dir.Entries {
		var file dataset.File
		if !e.IsDir {
			// A chunk that is a broken link must not pass for one that was left out as empty.
			if file, err = dir.FileOf(e); err != nil && !e.Broken {
				return err
			}
		}
		t.mu.Lock()
		if e.IsDir {
			t.folders[key] = append(t.folders[key], e.Name)
		} else {
			t.files[path.Join(key, e.Name)] = file
		}
		t.mu.Unlock()
	}
	return nil
}

func (t *zarrFiles) file(_ context.Context, key string) (dataset.File, error) {
	file, ok := t.files[key]
	if !ok {
		return file, fs.ErrNotExist
	}
	if file.Open == nil {
		return file, errors.New(key + " is a link that leads nowhere")
	}
	return file, nil
}

func (t *zarrFiles) list(_ context.Context, key string) ([]string, error) { return t.folders[key], nil }
