package layout

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestACostlyValueOutlivesItsTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		makings := 0
		value := newExpiring(2*time.Second, func(context.Context) (int, error) {
			time.Sleep(time.Second)
			makings++
			return makings, nil
		})
		for i, step := range []struct {
			wait time.Duration
			want int
		}{{0, 1}, {time.Second, 1}, {time.Millisecond, 2}, {10 * time.Second, 2}, {time.Millisecond, 3}} {
			time.Sleep(step.wait)
			if got, err := value.get(t.Context()); got != step.want || err != nil {
				t.Errorf("step %d: got making %d, %v; want %d", i, got, err, step.want)
			}
		}
	})
}
