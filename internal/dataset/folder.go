package dataset

import (
	"context"
	"time"
)

// A Folder is a level of a source. It is scanned when it is visited, and is safe for concurrent use.
type Folder interface {
	// List names the entries in a fixed order. It opens no video.
	List(ctx context.Context) (Listing, error)
	// Lookup returns one entry, or an error that is fs.ErrNotExist. It opens no video.
	Lookup(ctx context.Context, name string) (Entry, error)
}

// A Listing is a snapshot of a folder's names. It need not hold them as separate values.
type Listing interface {
	Len() int
	At(i int) Item
}

// An Item is one name in a Listing.
type Item struct {
	Name string // a single path element, never "." or ".."
	Dir  bool   // a folder or an episode, not a file
}

// Items is the Listing of a folder small enough to hold as a slice.
type Items []Item

func (s Items) Len() int      { return len(s) }
func (s Items) At(i int) Item { return s[i] }

// An Entry is what a name in a Folder stands for. Exactly one of the last four fields is set.
type Entry struct {
	Name    string
	Source  string // where it comes from, for messages
	ModTime time.Time
	Archive bool    // Folder is a file, which listing it reads
	Outline Outline // of an Episode
	// DescribedBy is that of its Episode, as far as it is known before that is loaded.
	DescribedBy []string

	Folder Folder
	// Episode loads the episode, which indexes its videos. A bad episode is listed like any other,
	// and fails here. The result is shared and must not be modified.
	Episode func(ctx context.Context) (*Episode, error)
	File    *File      // a file that passes through unchanged
	Array   *LazyArray // an array that is shown as an .npy file
}

// An Outline is what is known of an episode before it is loaded. A format may leave any of it out.
type Outline struct {
	Tracks        []string // the names of some of its tracks and lowdim values
	PictureFolder bool     // it is a folder of nothing but numbered pictures,
	OwnNumbers    bool     // whose numbers are not 0, 1, 2 and so on
}

// A LazyArray is an array that is read when it is wanted.
type LazyArray struct {
	ID   string // equal for two LazyArrays only if their values are
	Load func(ctx context.Context) (Array, error)
}
