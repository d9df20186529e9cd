// Package memo remembers the results of costly calls, within a budget, and makes each only once
// however many wait for it.
package memo

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A Cache holds the values that were used last. It never holds an error. It is safe for concurrent
// use.
type Cache[K comparable, V any] struct {
	budget int
	cost   func(V) int

	mu      sync.Mutex
	used    int
	values  *simplelru.LRU[K, costed[V]]
	flights map[K]*flight[V]
}

type costed[V any] struct {
	value V
	cost  int
}

type flight[V any] struct {
	done  chan struct{}
	value V
	err   error
	// abandoned is set if the caller who was loading gave up, which says nothing to the others.
	abandoned bool
}

// keepLast is how many values stay whatever they cost, so that a few huge ones that are used in turn
// are not loaded again at every use.
const keepLast = 8

// New returns a Cache whose values together cost at most budget, in any unit, unless it holds only
// a few.
func New[K comparable, V any](budget int, cost func(V) int) *Cache[K, V] {
	c := &Cache[K, V]{budget: budget, cost: cost, flights: map[K]*flight[V]{}}
	// The only error is for a size that is not positive.
	c.values, _ = simplelru.NewLRU(math.MaxInt, func(_ K, v costed[V]) { c.used -= v.cost })
	return c
}

// Get returns the value of key, and calls load for it unless it is held or already being loaded.
func (c *Cache[K, V]) Get(ctx context.Context, key K, load func(context.Context) (V, error)) (V, error) {
	for {
		c.mu.Lock()
		if held, ok := c.values.Get(key); ok {
			c.mu.Unlock()
			return held.value, nil
		}
		f, waiting := c.flights[key]
		if !waiting {
			f = &flight[V]{done: make(chan struct{})}
			c.flights[key] = f
		}
		c.mu.Unlock()

		if !waiting {
			c.fly(ctx, key, f, load)
			return f.value, f.err
		}
		select {
		case <-ctx.Done():
			var none V
			return none, ctx.Err()
		case <-f.done:
			if !f.abandoned {
				return f.value, f.err
			}
		}
	}
}

var errPanicked = errors.New("loading it panicked")

func (c *Cache[K, V]) fly(ctx context.Context, key K, f *flight[V], load func(context.Context) (V, error)) {
	defer c.land(key, f)
	f.err = errPanicked
	f.value, f.err = load(ctx)
	f.abandoned = f.err != nil && ctx.Err() != nil
}

func (c *Cache[K, V]) land(key K, f *flight[V]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.flights, key)
	close(f.done)
	if f.err != nil {
		return
	}
	cost := max(1, c.cost(f.value))
	c.values.Add(key, costed[V]{f.value, cost})
	c.used += cost
	for c.used > c.budget && c.values.Len() > keepLast {
		c.values.RemoveOldest()
	}
}
