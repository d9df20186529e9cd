// Package layout names the files of each view: it turns a path into a listing, or into the recipe
// for a file.
//
// It knows nothing of FUSE or FFmpeg, so its tests need neither.
package layout

import (
	"context"
	"time"

	"framefs/internal/dataset"
	"framefs/internal/recipe"
)

// A Node is a folder or a file of a view. Exactly one of Dir and Recipe is set.
type Node struct {
	Dir     Dir
	Recipe  recipe.Recipe
	ModTime time.Time // of its source
	Source  string    // the file or folder that it comes from, for messages and for who may read it

	// DescribedBy names the files that its episode takes facts from. They too limit who may read it.
	DescribedBy []string
	// Describes, if set, finds the further sources of a file that tells of many, which may be slow.
	Describes func(context.Context) (Origins, error)

	// Episode is set on the folder that is the root of an episode.
	Episode bool
	// Faults is set on an episode, a shard or a bucket's sample. It returns the Losses of the episodes in it.
	Faults func(ctx context.Context) []error
}

// A Dir is a folder of a view. It is safe for concurrent use, and renders nothing.
type Dir interface {
	// List names the entries in a fixed order; frames come in the order of their numbers.
	List(ctx context.Context) (dataset.Listing, error)
	// Lookup returns one entry. Its error is fs.ErrNotExist only if the name does not exist: below a
	// bad episode every name gives the episode's error.
	Lookup(ctx context.Context, name string) (Node, error)
}
