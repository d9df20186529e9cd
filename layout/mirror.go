package layout

import (
	"context"
	"io/fs"
	"path"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"framefs/dataset"
	"framefs/recipe"
)

// An episodeView is a view that mirrors the folders of the source, and has a folder for each episode.
type episodeView struct {
	// unified marks the storages of the unified layout, which also show the source's other files.
	unified bool
	build   func(*cut) Dir
}

// A mirrorDir is a folder of the source in an episodeView.
type mirrorDir struct {
	tree   *tree
	view   *episodeView
	folder dataset.Folder
	path   string // within the source; "" at its root
}

func (t *tree) mirror(view episodeView) Dir { return &mirrorDir{tree: t, view: &view, folder: t.root} }

func (d *mirrorDir) List(ctx context.Context) (dataset.Listing, error) {
	all, err := d.folder.List(ctx)
	if err != nil {
		return nil, err
	}
	allows, err := d.tree.limit(ctx)
	if err != nil {
		return nil, err
	}
	shown := filter(all, func(_ int, item dataset.Item) bool {
		return item.Dir && allows(path.Join(d.path, item.Name)) || !item.Dir && d.view.unified
	})
	if !d.tree.SkipBad {
		return shown, nil
	}
	bad := make([]bool, shown.Len())
	err = inParallel(ctx, len(bad), func(ctx context.Context, i int) error {
		if item := shown.At(i); item.Dir {
			_, err := d.Lookup(ctx, item.Name)
			if passing(err) {
				return err
			}
			bad[i] = err != nil
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return filter(shown, func(i int, _ dataset.Item) bool { return !bad[i] }), nil
}

func (d *mirrorDir) Lookup(ctx context.Context, name string) (Node, error) {
	entry, err := d.folder.Lookup(ctx, name)
	if err != nil {
		return Node{}, err
	}
	if entry.Folder == nil && entry.Episode == nil {
		if !d.view.unified {
			return Node{}, fs.ErrNotExist
		}
		return fileNode(entry), nil
	}

	below := path.Join(d.path, name)
	allows, err := d.tree.limit(ctx)
	if err != nil {
		return Node{}, err
	}
	if !allows(below) {
		return Node{}, fs.ErrNotExist
	}
	node := Node{ModTime: entry.ModTime, Source: entry.Source}
	if entry.Folder != nil {
		node.Dir = &mirrorDir{d.tree, d.view, entry.Folder, below}
		return node, nil
	}

	episode := &episodeDir{parent: d, name: name}
	if d.tree.SkipBad {
		if _, _, err := episode.current(ctx); passing(err) {
			return Node{}, err
		} else if err != nil {
			d.tree.report(below, entry.Source, err)
			return Node{}, fs.ErrNotExist
		}
	}
	node.Dir, node.Episode = episode, true
	return node, nil
}

// fileNode returns the node of an entry that is a file or an array.
func fileNode(entry dataset.Entry) Node {
	node := Node{ModTime: entry.ModTime, Source: entry.Source}
	if entry.File != nil {
		node.Recipe = recipe.Copy{File: *entry.File}
	} else {
		node.Recipe = recipe.Array{Array: entry.Array}
	}
	return node
}

// filter returns the items that keep accepts.
func filter(all dataset.Listing, keep func(int, dataset.Item) bool) dataset.Listing {
	var kept []int32
	for i := range all.Len() {
		if keep(i, all.At(i)) {
			kept = append(kept, int32(i))
		}
	}
	if len(kept) == all.Len() {
		return all
	}
	return computed{len(kept), func(i int) dataset.Item { return all.At(int(kept[i])) }}
}

// inParallel calls work for each number below n, on all cores, until a call fails.
func inParallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := work(ctx, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
