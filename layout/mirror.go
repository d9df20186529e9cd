package layout

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"framefs/internal/dataset"
	"framefs/internal/recipe"
)

// An episodeView is a view that mirrors the folders of the source, and has a folder for each episode.
type episodeView struct {
	// unified marks the storages of the unified layout, which also show the source's other files.
	unified bool
	build   func(*sampledEpisode) Dir
}

// A mirrorDir is a folder of the source in an episodeView.
type mirrorDir struct {
	tree   *tree
	view   *episodeView
	folder dataset.Folder
	path   string // within the source; "" at its root
}

func (t *tree) mirror(view episodeView) Dir { return &mirrorDir{tree: t, view: &view, folder: t.root} }

// showsFiles reports whether the source's files that lie outside episodes are shown.
func (d *mirrorDir) showsFiles() bool { return d.view.unified && !d.tree.EpisodesOnly }

func (d *mirrorDir) List(ctx context.Context) (dataset.Listing, error) {
	all, err := d.folder.List(ctx)
	if err != nil {
		return nil, err
	}
	allows, err := d.tree.limit(ctx)
	if err != nil {
		return nil, err
	}
	shown := all
	if d.tree.Limit != 0 || !d.showsFiles() {
		shown = pick(all, selectWhere(all.Len(), func(i int) bool {
			item := all.At(i)
			return item.Dir && allows(path.Join(d.path, item.Name)) || !item.Dir && d.showsFiles()
		}))
	}
	if !d.tree.SkipBad {
		return shown, nil
	}
	good, err := d.tree.selectGood(ctx, shown.Len(), func(ctx context.Context, i int) (err error) {
		if item := shown.At(i); item.Dir {
			_, err = d.Lookup(ctx, item.Name)
		}
		if errors.Is(err, fs.ErrNotExist) { // as Lookup says of a bad episode
			return dataset.ErrBadData
		}
		return err
	})
	return pick(shown, good), err
}

func (d *mirrorDir) Lookup(ctx context.Context, name string) (Node, error) {
	entry, err := d.folder.Lookup(ctx, name)
	if err != nil {
		return Node{}, err
	}
	if entry.Folder == nil && entry.Episode == nil {
		if !d.showsFiles() {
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
	node := Node{ModTime: entry.ModTime, Source: entry.Source, DescribedBy: entry.DescribedBy}
	if entry.Folder != nil {
		node.Dir = &mirrorDir{d.tree, d.view, entry.Folder, below}
		return node, nil
	}

	episode := &episodeDir{parent: d, name: name}
	if d.tree.SkipBad {
		if _, _, err := episode.current(ctx); dataset.IsTransient(err) {
			return Node{}, err
		} else if err != nil {
			d.tree.report(below, entry.Source, err)
			return Node{}, fs.ErrNotExist
		}
	}
	node.Dir, node.Episode, node.Faults = episode, true, episode.faults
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
