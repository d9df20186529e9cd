package layout

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"framefs/internal/dataset"
)

// selectGood selects the numbers below n for which check finds nothing wrong.
func (t *tree) selectGood(ctx context.Context, n int, check func(ctx context.Context, i int) error) (dataset.Selection, error) {
	good := make([]bool, n)
	err := t.forEach(ctx, n, func(ctx context.Context, i int) error {
		err := check(ctx, i)
		good[i] = err == nil
		if dataset.IsTransient(err) {
			return err
		}
		return nil
	})
	return selectWhere(n, func(i int) bool { return good[i] }), err
}

// selectWhere selects the numbers below n that keep accepts. If that is all of them, it stores none.
func selectWhere(n int, keep func(i int) bool) dataset.Selection {
	first := 0
	for first < n && keep(first) {
		first++
	}
	if first == n {
		return dataset.All(n)
	}
	kept := dataset.All(first).Numbers()
	for i := first + 1; i < n; i++ {
		if keep(i) {
			kept = append(kept, i)
		}
	}
	return dataset.Selection{List: kept}
}

// forEach calls work for each number below n, on Threads goroutines at a time, until a call fails.
func (t *tree) forEach(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(max(t.Threads, 1))
	batch := 1 + n/4096 // a goroutine for each of a million rows would cost more than their work
	for first := 0; first < n && running.Err() == nil; first += batch {
		group.Go(func() (err error) {
			defer dataset.CatchPanic(&err)
			for i := first; i < min(first+batch, n) && err == nil; i++ {
				err = cmp.Or(work(running, i), running.Err())
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
