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
	state chan made[T] // holds the value, but while it is being made
}

type made[T any] struct {
	value   T
	expires time.Time
}

func newExpiring[T any](ttl time.Duration, maker func(context.Context) (T, error)) expiring[T] {
	e := expiring[T]{ttl, maker, make(chan made[T], 1)}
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
		value, err := e.make(ctx)
		if err != nil {
			return none, err
		}
		m = made[T]{value, time.Now().Add(e.ttl)}
	}
	return m.value, nil
}
