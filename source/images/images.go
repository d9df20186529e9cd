// Package images reads a folder of nothing but numbered pictures of one size as an episode.
package images

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"framefs/dataset"
	"framefs/source/format"
	"framefs/source/internal/track"
	"framefs/source/memo"
	"framefs/source/store"
)

const maxVerdicts = 1 << 16

// Format is the format.Folder of numbered images.
type Format struct {
	tracks   *track.Reader
	verdicts *memo.Cache[string, bool] // by the ID of the files
}

// New returns the format.
func New(tracks *track.Reader) *Format {
	return &Format{tracks, memo.New[string](maxVerdicts, func(bool) int { return 1 })}
}

// Recognize implements format.Folder. It reads the header of every image, once, if the names fit.
func (f *Format) Recognize(ctx context.Context, dir *store.Dir) (dataset.Entry, bool, error) {
	sequence := sequenceOf(dir)
	if sequence == nil {
		return dataset.Entry{}, false, nil
	}
	files, err := sequence.Files()
	if err != nil {
		return dataset.Entry{}, false, err
	}
	ok, err := f.verdicts.Get(ctx, files.ID, func(ctx context.Context) (bool, error) { return arePicturesOfOneSize(ctx, files) })
	if !ok {
		return dataset.Entry{}, false, err
	}
	camera := format.CameraName(0)
	plan := track.Plan{Dir: dir, Cameras: []string{camera}, Tracks: []track.Spec{{Camera: camera, Name: track.RGB, Sequence: sequence}}}
	return dataset.Entry{Episode: func(ctx context.Context) (*dataset.Episode, error) { return f.tracks.Load(ctx, plan) }}, true, nil
}

// sequenceOf returns nil unless dir holds two or more images with distinct numbers, and nothing else
// that a person put there.
func sequenceOf(dir *store.Dir) *track.Sequence {
	var files []store.Entry
	for _, e := range dir.Entries {
		if format.IsLitter(e.Name) {
			continue
		}
		if e.IsDir || !format.IsImage(e.Name) || track.IsHidden(e.Name) {
			return nil
		}
		if _, numbered := track.NumberOf(e.Name); !numbered {
			return nil
		}
		files = append(files, e)
	}
	if len(files) < 2 {
		return nil
	}
	sequence, _ := track.NewSequence(dir, files) // nil if two have one number
	return sequence
}

var errMismatch = errors.New("not pictures of one size")

// arePicturesOfOneSize passes over a file that it cannot read, which is then one bad frame, as long
// as it can read some.
func arePicturesOfOneSize(ctx context.Context, files *track.Files) (bool, error) {
	var (
		mu    sync.Mutex
		first *track.Header
	)
	work, stopped := errgroup.WithContext(ctx)
	work.SetLimit(track.Parallel)
	for i := 0; i < files.Len() && stopped.Err() == nil; i++ {
		work.Go(func() error {
			var h track.Header
			file, err := files.At(ctx, i)
			if err == nil {
				h, err = track.ReadHeader(ctx, file)
			}
			if dataset.MayPass(err) {
				return err
			} else if err != nil {
				return nil
			}
			mu.Lock()
			defer mu.Unlock()
			if first == nil {
				first = &h
			}
			if h.IsLabel || h.Size != first.Size {
				return errMismatch
			}
			return nil
		})
	}
	if err := errors.Join(work.Wait(), ctx.Err()); errors.Is(err, errMismatch) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return first != nil, nil
}
