package source

import (
	"context"
	"errors"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"framefs/internal/dataset"
	"framefs/internal/source/replay"
	"framefs/internal/source/store"
)

// bufferName returns the name under which a replay buffer's episodes are shown beside it, or "" for any other file or
// folder. Most zarrs are plain arrays, so the name is not enough. A zip that is damaged counts, so that it is reported.
func bufferName(at store.Location, isDir bool) (string, error) {
	name, ok := replay.Stem(at.Base(), isDir)
	if !ok {
		return "", nil
	}
	switch _, ok, err := replay.Find(at); {
	case errors.Is(err, fs.ErrPermission), err == nil && !ok:
		return "", nil
	case dataset.IsTransient(err):
		return "", err
	}
	return name, nil
}

// buffers are the replay buffers in a folder.
type buffers struct {
	names map[string]string // what each is shown as, by its own name
	// mayGrow is set if a zarr folder is none yet. It can become one while the folder around it stays as it is.
	mayGrow bool
}

func findBuffers(dir *store.Dir) (buffers, error) {
	var zarrs []store.Entry
	for _, e := range dir.Entries {
		if _, ok := replay.Stem(e.Name, e.IsDir); ok && !e.Broken {
			zarrs = append(zarrs, e)
		}
	}
	names := make([]string, len(zarrs))
	var work errgroup.Group
	work.SetLimit(parallelStats)
	for i, e := range zarrs {
		work.Go(func() (err error) {
			defer dataset.CatchPanic(&err)
			names[i], err = bufferName(dir.Join(e.Name), e.IsDir)
			return err
		})
	}
	err := work.Wait()
	found := buffers{names: map[string]string{}}
	for i, e := range zarrs {
		found.names[e.Name], found.mayGrow = names[i], found.mayGrow || names[i] == "" && e.IsDir
	}
	return found, err
}

// openBuffer returns the episodes of a replay buffer.
func (s *scanner) openBuffer(ctx context.Context, f located) (dataset.Entry, error) {
	folder, err := s.formats.replay.Open(ctx, f.at)
	return dataset.Entry{Folder: folder}, err
}
