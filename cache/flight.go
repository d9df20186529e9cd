package cache

import (
	"context"
	"fmt"
	"sync"
)

// A Flight lets callers that want the same thing at the same time share one call. The zero value
// is ready, and safe for concurrent use.
type Flight[K comparable, V any] struct {
	mu    sync.Mutex
	calls map[K]*call[V]
}

type call[V any] struct {
	waiters int // guarded by Flight.mu
	cancel  context.CancelFunc
	done    chan struct{}
	value   V
	err     error
}

// Do returns the result of work, or of the call that is already running for key. A caller whose
// context ends returns at once. The context of work has the values of its first caller's, and ends
// only when no caller is left; whoever comes after that starts a new call. A panic in work becomes
// its error.
func (f *Flight[K, V]) Do(ctx context.Context, key K, work func(context.Context) (V, error)) (V, error) {
	var none V
	if err := ctx.Err(); err != nil {
		return none, err
	}
	c := f.join(ctx, key, work)
	select {
	case <-c.done:
		return c.value, c.err
	case <-ctx.Done():
		f.mu.Lock()
		defer f.mu.Unlock()
		if c.waiters--; c.waiters == 0 {
			f.end(key, c)
		}
		return none, ctx.Err()
	}
}

func (f *Flight[K, V]) join(ctx context.Context, key K, work func(context.Context) (V, error)) *call[V] {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := f.calls[key]
	if c == nil {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		c = &call[V]{cancel: cancel, done: make(chan struct{})}
		if f.calls == nil {
			f.calls = map[K]*call[V]{}
		}
		f.calls[key] = c
		go f.run(ctx, key, c, work)
	}
	c.waiters++
	return c
}

func (f *Flight[K, V]) run(ctx context.Context, key K, c *call[V], work func(context.Context) (V, error)) {
	defer func() {
		if p := recover(); p != nil {
			c.err = fmt.Errorf("internal error: %v", p)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.end(key, c)
		close(c.done)
	}()
	c.value, c.err = work(ctx)
}

// end cancels c and closes it to new callers. The caller holds f.mu.
func (f *Flight[K, V]) end(key K, c *call[V]) {
	c.cancel()
	if f.calls[key] == c {
		delete(f.calls, key)
	}
}
