package images

import (
	"cmp"
	"context"
	"errors"
	"image"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"framefs/internal/dataset"
	"framefs/internal/source/internal/track"
)

// A sizeMatch says whether some images are pictures of one size, going by their headers. An image that cannot
// be read is left out of the comparison: it will be one bad frame.
type sizeMatch int

const (
	noneReadable sizeMatch = iota
	sameSize
	mixed // in size, or some are labels
)

func (f *Format) compareSizes(ctx context.Context, sequence *track.Sequence) (sizeMatch, error) {
	files, err := sequence.Files()
	if err != nil {
		return noneReadable, err
	}
	return f.matches.Get(ctx, files.ID, func(ctx context.Context) (sizeMatch, error) { return readSizes(ctx, files) })
}

var errMixed = errors.New("not pictures of one size")

func readSizes(ctx context.Context, files *track.Files) (sizeMatch, error) {
	var size atomic.Pointer[image.Point]
	work, stopped := errgroup.WithContext(ctx)
	work.SetLimit(track.Parallel)
	for i := 0; i < files.Len() && stopped.Err() == nil; i++ {
		work.Go(func() (err error) {
			defer dataset.CatchPanic(&err)
			h, err := files.Header(ctx, i)
			if dataset.IsTransient(err) {
				return err
			} else if err != nil {
				return nil
			}
			size.CompareAndSwap(nil, &h.Size)
			if h.IsLabel || h.Size != *size.Load() {
				return errMixed
			}
			return nil
		})
	}
	switch err := cmp.Or(work.Wait(), ctx.Err()); {
	case errors.Is(err, errMixed):
		return mixed, nil
	case err != nil || size.Load() == nil:
		return noneReadable, err
	}
	return sameSize, nil
}
