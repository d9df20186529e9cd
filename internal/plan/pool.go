package plan

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"framefs/internal/dataset"
)

// A pool runs tasks on a bounded number of goroutines, until one fails.
type pool struct {
	group           *errgroup.Group
	parent, running context.Context
}

type task func(ctx context.Context) error

func newPool(ctx context.Context, workers int) *pool {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(max(workers, 1))
	return &pool{group, ctx, running}
}

// start waits for a free goroutine, so no task may call it.
func (p *pool) start(t task) { p.group.Go(func() error { return p.run(t) }) }

// share gives t to a free goroutine, or else runs it.
func (p *pool) share(t task) error {
	if p.group.TryGo(func() error { return p.run(t) }) {
		return nil
	}
	return p.run(t)
}

func (p *pool) run(t task) (err error) {
	defer dataset.CatchPanic(&err)
	if err := p.running.Err(); err != nil {
		return err
	}
	return t(p.running)
}

func (p *pool) wait() error { return cmp.Or(p.group.Wait(), p.parent.Err()) }
