package cache

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestFlightSharesOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var f Flight[string, int]
		var calls, answers atomic.Int64
		release := make(chan struct{})
		for range 10 {
			go func() {
				n, _ := f.Do(t.Context(), "key", func(context.Context) (int, error) {
					calls.Add(1)
					<-release
					return 7, nil
				})
				answers.Add(int64(n))
			}()
		}
		synctest.Wait()
		close(release)
		synctest.Wait()
		if calls.Load() != 1 || answers.Load() != 70 {
			t.Errorf("%d calls gave answers that add up to %d, want 1 and 70", calls.Load(), answers.Load())
		}
	})
}

func TestFlightIsCancelledByItsLastWaiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var f Flight[string, int]
		started, release, left := make(chan context.Context, 2), make(chan struct{}), make(chan error)
		defer close(release)
		wait := func() context.CancelFunc {
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				_, err := f.Do(ctx, "key", func(ctx context.Context) (int, error) {
					started <- ctx
					<-release
					return 0, ctx.Err()
				})
				left <- err
			}()
			synctest.Wait()
			return cancel
		}
		leave := []context.CancelFunc{wait(), wait()}
		work := <-started
		for n, cancel := range leave {
			cancel()
			if err := <-left; !errors.Is(err, context.Canceled) {
				t.Errorf("waiter %d left with %v", n, err)
			}
			if cancelled := work.Err() != nil; cancelled != (n == 1) {
				t.Errorf("after waiter %d left, the call's context has error %v", n, work.Err())
			}
		}
		if n, err := f.Do(t.Context(), "key", func(context.Context) (int, error) { return 7, nil }); n != 7 || err != nil {
			t.Errorf("a later caller got %d, %v; want a call of its own", n, err)
		}
	})
}

func TestFlightTurnsAPanicIntoAnError(t *testing.T) {
	var f Flight[int, int]
	_, err := f.Do(t.Context(), 0, func(context.Context) (int, error) { panic("boom") })
	if err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v, want the panic's text", err)
	}
}
