package layout

import (
	"context"
	"time"
)

// An expiring value is made when it is first wanted, and again once it is older than its time to live.
// It is safe for concurrent use: callers share one making, and each may give up waiting for it.
type expiring[T any] struct {
	ttl   time.Duration
	make  func(context.Context) (T, error)
	state chan made[T] // holds the value, except while it is being made
}

type made[T any] struct {
	value   T
	took    time.Duration
	expires time.Time
}

// A value lives at least this many times as long as it takes to make, so that the readers of a vast
// source do not spend their time waiting for it. One slow making, as with cold caches, does not count.
const lifePerMaking = 10

// newExpiring returns a value that follows a change to the source within ttl, even if it is made from
// another such value.
func newExpiring[T any](ttl time.Duration, maker func(context.Context) (T, error)) expiring[T] {
	e := expiring[T]{ttl / 2, maker, make(chan made[T], 1)}
	e.state <- made[T]{}
	return e
}

func (e expiring[T]) get(ctx context.Context) (T, error) {
	var (
		m     made[T]
		none  T
		asked = time.Now()
	)
	select {
	case m = <-e.state:
		defer func() { e.state <- m }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if asked.After(m.expires) {
		start := time.Now()
		value, err := e.make(ctx)
		if err != nil {
			return none, err
		}
		took := time.Since(start)
		m = made[T]{value, took, time.Now().Add(max(e.ttl, lifePerMaking*min(took, m.took)))}
	}
	return m.value, nil
}
