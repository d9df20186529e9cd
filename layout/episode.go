package layout

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	"framefs/internal/dataset"
)

// An episodeDir is the folder of an episode, or one below it. It holds only names, and asks the source
// for the episode at each use: so it opens no video until it is entered, and follows a source that
// changes.
type episodeDir struct {
	parent *mirrorDir
	name   string
	below  []string // the path from the episode's folder to this one
}

// An episodeKey names an episode in a view.
type episodeKey struct {
	view         *episodeView
	parent, name string
}

// An episodeFolder is what a view makes of one version of an episode.
type episodeFolder struct {
	*sampledEpisode
	dir Dir
}

// bytes counts the episode too, which the folder keeps alive after the source has dropped it.
func (f episodeFolder) bytes() int {
	const perTrack = 1 << 10
	size := f.episode.Bytes()
	for _, camera := range f.cameras {
		size += len(camera.tracks()) * (perTrack + 8*len(f.sample.Frames.List))
	}
	return size
}

// current returns the episode as it is now, and what this folder holds of it.
func (d *episodeDir) current(ctx context.Context) (*dataset.Episode, Dir, error) {
	entry, err := d.parent.folder.Lookup(ctx, d.name)
	if err != nil {
		return nil, nil, err
	}
	if entry.Episode == nil {
		return nil, nil, fs.ErrNotExist
	}
	episode, err := entry.Episode(ctx)
	if err != nil {
		return nil, nil, dataset.Existing(err)
	}
	dir, err := d.folderOf(ctx, episode)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range d.below {
		node, err := dir.Lookup(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		if dir = node.Dir; dir == nil {
			return nil, nil, fs.ErrNotExist
		}
	}
	return episode, dir, nil
}

// folderOf returns the top folder of a version of the episode. It replaces that of any other version.
func (d *episodeDir) folderOf(ctx context.Context, episode *dataset.Episode) (Dir, error) {
	t, view := d.parent.tree, d.parent.view
	key := episodeKey{view, d.parent.path, d.name}
	if held, ok := t.episodes.Held(key); ok && held.source == episode {
		return held.dir, nil
	}
	sampled, err := t.sampleEpisode(episode, t.alignment(view.unified))
	if err != nil {
		return nil, err
	}
	if view.unified {
		t.warnOfEpisode(ctx, sampled)
	}
	dir := view.build(sampled)
	t.episodes.Put(key, episodeFolder{sampled, dir})
	return dir, nil
}

// faults is Node.Faults.
func (d *episodeDir) faults(ctx context.Context) []error {
	episode, _, err := d.current(ctx)
	if err != nil {
		return []error{err}
	}
	return episode.Losses()
}

// knownFaults returns a Node.Faults that keeps no episode in memory.
func knownFaults(faults []error) func(context.Context) []error {
	return func(context.Context) []error { return faults }
}

func (d *episodeDir) List(ctx context.Context) (dataset.Listing, error) {
	_, dir, err := d.current(ctx)
	if err != nil {
		return nil, err
	}
	return dir.List(ctx)
}

func (d *episodeDir) Lookup(ctx context.Context, name string) (Node, error) {
	episode, dir, err := d.current(ctx)
	if err != nil {
		return Node{}, err
	}
	node, err := dir.Lookup(ctx, name)
	if err != nil {
		return Node{}, err
	}
	if node.Dir != nil {
		node.Dir = &episodeDir{d.parent, d.name, append(slices.Clip(d.below), name)}
	}
	node.Source, node.DescribedBy = cmp.Or(node.Source, episode.Source), episode.DescribedBy
	if node.ModTime.IsZero() {
		node.ModTime = episode.ModTime
	}
	return node, nil
}

// Snapshot returns a folder in which many names can be looked up quickly, and about how much memory that keeps
// alive. A folder of an episode is opened for it, and then no longer follows its source or fills in Node.Source.
func Snapshot(ctx context.Context, dir Dir) (_ Dir, bytes int, _ error) {
	const perFolder = 256
	d, ok := dir.(*episodeDir)
	if !ok {
		return dir, perFolder, nil
	}
	episode, dir, err := d.current(ctx)
	return dir, episode.Bytes(), err
}
