// Package memo remembers the results of costly calls, within a budget, and makes each only once
// however many wait for it.
package memo

import (
	"context"

	"framefs/cache"
)

// A Cache holds the values that were used last. It never holds an error. It is safe for concurrent
// use.
type Cache[K comparable, V any] struct {
	cost   func(V) int
	share  int
	values *cache.LRU[K, V]
	flight cache.Flight[K, V]
}

// A few large values that are used in turn must not be loaded again at every use. So a value counts
// for no more than its share among keepLast, unless that is under a maxDiscount-th of its cost.
const (
	keepLast    = 8
	maxDiscount = 16
)

// New returns a Cache whose values together cost at most budget, in any unit, unless it holds only
// a few large ones.
func New[K comparable, V any](budget int, cost func(V) int) *Cache[K, V] {
	return &Cache[K, V]{cost: cost, share: budget / keepLast, values: cache.NewLRU[K, V](int64(budget), nil)}
}

// Get returns the value of key, and calls load for it unless it is held or already being loaded.
func (c *Cache[K, V]) Get(ctx context.Context, key K, load func(context.Context) (V, error)) (V, error) {
	return c.Refresh(ctx, key, func(V) bool { return true }, load)
}

// Refresh is Get, but loads again if the value that is held is no longer fresh.
func (c *Cache[K, V]) Refresh(ctx context.Context, key K, fresh func(V) bool, load func(context.Context) (V, error)) (V, error) {
	if value, ok := c.values.Get(key); ok && fresh(value) {
		return value, nil
	}
	return c.flight.Do(ctx, key, func(ctx context.Context) (V, error) {
		// Another flight may have landed since the look above.
		if value, ok := c.values.Get(key); ok && fresh(value) {
			return value, nil
		}
		value, err := load(ctx)
		if err != nil {
			c.values.Remove(key)
			return value, err
		}
		cost := c.cost(value)
		c.values.Add(key, value, int64(max(1, min(cost, c.share), cost/maxDiscount)))
		return value, nil
	})
}
