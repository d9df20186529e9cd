package layout

import (
	"context"

	"framefs/internal/dataset"
	"framefs/internal/recipe"
)

// The names in an episode's folder.
const (
	rgbName      = "rgb"
	lowdimName   = "lowdim"
	metadataName = "metadata.json"
	captionName  = "caption.txt"
	sampleName   = "sample.json"
)

// A unifiedDir builds the folder of an episode in either storage: <track>/<a name for each camera>.
type unifiedDir struct {
	top    fixedDir
	tracks map[string]*fixedDir
}

func (u *unifiedDir) add(track, name string, node Node) {
	if u.tracks == nil {
		u.tracks = map[string]*fixedDir{}
	}
	if u.tracks[track] == nil {
		u.tracks[track] = &fixedDir{}
		u.top.add(track, Node{Dir: u.tracks[track]})
	}
	u.tracks[track].add(name, node)
}

// finish adds the files that stand beside the tracks.
func (u *unifiedDir) finish(m metadata) Dir {
	u.top.addLazy(dataset.Item{Name: metadataName}, func(ctx context.Context) (Node, error) {
		r, err := m.recipe(ctx)
		return Node{Recipe: r, Describes: describing(m.sampledEpisode)}, dataset.Existing(err)
	})
	for _, extra := range m.episode.Extras {
		u.top.add(extra.Name, extraNode(extra))
	}
	return &u.top
}

// An extrasDir is a folder within an episode that holds no track. It is shown as it is.
type extrasDir struct{ dataset.Folder }

func (d extrasDir) Lookup(ctx context.Context, name string) (Node, error) {
	entry, err := d.Folder.Lookup(ctx, name)
	if err != nil {
		return Node{}, err
	}
	return extraNode(entry), nil
}

func extraNode(entry dataset.Entry) Node {
	if entry.Folder != nil {
		return Node{Dir: extrasDir{entry.Folder}, ModTime: entry.ModTime, Source: entry.Source}
	}
	return fileNode(entry)
}

// extra returns the recipe for the file of that name beside the episode's tracks, or nil.
func extra(episode *dataset.Episode, name string) recipe.Recipe {
	for _, entry := range episode.Extras {
		if entry.Name == name {
			return extraNode(entry).Recipe
		}
	}
	return nil
}

// caption returns the episode's caption. It is empty if there is none, so that every sample of a
// bucket or a shard has the same parts.
func caption(episode *dataset.Episode) recipe.Recipe {
	if r := extra(episode, captionName); r != nil {
		return r
	}
	return recipe.Bytes{}
}
