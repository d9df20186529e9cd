package tracks

import (
	"context"
	"fmt"
	"sync"

	"framefs/internal/dataset"
)

// maxFrames bounds what is kept for each frame of a stack. A zarr of a few bytes can claim any number.
const maxFrames = 1 << 22

// Cores run the frames of a stack.
type Cores struct {
	Threads int // how many frames are worked on at a time
	// Do runs work once a core is free for it. If it is nil, work runs at once.
	Do func(ctx context.Context, work func(context.Context) error) error
}

func (c Cores) do(ctx context.Context, work func(context.Context) error) error {
	if c.Do == nil {
		return work(ctx)
	}
	return c.Do(ctx, work)
}

// inOrder makes a value for each of n frames, and passes them to use in order. It
// holds only a few at a time, and its error is that of the earliest frame that failed.
func inOrder[T any](ctx context.Context, n int, cores Cores, produce func(context.Context, int) (T, error), use func(int, T) error) error {
	if n > maxFrames {
		return fmt.Errorf("%d frames are over the limit of %d in one file; take fewer with --range", n, maxFrames)
	}
	threads := max(cores.Threads, 1)
	values, errs := make([]T, 4*threads), make([]error, 4*threads)
	for first := 0; first < n; first += len(values) {
		if err := ctx.Err(); err != nil {
			return err
		}
		count := min(len(values), n-first)
		var group sync.WaitGroup
		for thread := range min(threads, count) {
			group.Go(func() {
				for i := thread; i < count; i += threads {
					errs[i] = cores.do(ctx, func(ctx context.Context) (err error) {
						defer dataset.CatchPanic(&err)
						values[i], err = produce(ctx, first+i)
						return err
					})
				}
			})
		}
		group.Wait()
		for i := range count {
			if errs[i] != nil {
				return errs[i]
			}
			if err := use(first+i, values[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
