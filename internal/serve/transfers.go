package serve

import (
	"context"
	"net/http"
	"sync"
	"time"
)

const (
	// maxTransfers bounds the files that are being made or sent. Each has a chunk, and perhaps a descriptor.
	maxTransfers = 512
	// crowdedStall is how long a client may read nothing while others wait for its place.
	crowdedStall = 10 * time.Second
)

// transfers admits a fixed number of responses at a time. It is safe for concurrent use.
type transfers struct {
	places   chan struct{}
	admitted sync.Map // holds each http.ResponseWriter
	stall    time.Duration
}

func newTransfers(limit int, stall time.Duration) *transfers {
	return &transfers{places: make(chan struct{}, limit), stall: stall}
}

func (t *transfers) count() int64 { return int64(len(t.places)) }

// admit waits for a place, and meanwhile cuts off the clients that hold one without reading.
func (t *transfers) admit(ctx context.Context, w http.ResponseWriter) (leave func(), _ error) {
	for {
		select {
		case t.places <- struct{}{}:
			t.admitted.Store(w, nil)
			return func() {
				t.admitted.Delete(w)
				<-t.places
			}, nil
		case <-time.After(t.stall / 4):
			for other := range t.admitted.Range {
				if other, ok := other.(*response); ok {
					other.cutIfStalled(t.stall)
				}
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// InTurn lets a handler within Options.Page answer n requests at a time. The others wait, as transfers do.
func InTurn(n int, handler http.Handler) http.Handler {
	return newTransfers(n, crowdedStall).limit(handler)
}

func (t *transfers) limit(handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if leave, err := t.admit(r.Context(), w); err == nil { // else the client has gone
			defer leave()
			handler.ServeHTTP(w, r)
		}
	}
}
