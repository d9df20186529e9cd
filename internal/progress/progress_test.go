package progress

import (
	"io"
	"testing"
	"time"
)

func TestStatusGivesRateAndTimeLeft(t *testing.T) {
	m := Start(io.Discard, "export", "files", 2)
	defer m.Stop()
	if got, want := m.status(time.Second), "0%, 0 files, 0.0/s"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	m.Advance(0.5, 3000)
	if got, want := m.status(30*time.Second), "25%, 3,000 files, 100.0/s, 1m30s left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
