package cache

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestPruneRemovesOnlyWhatFramefsWrote(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	d, warned := openDisk(t, dir, 1<<20)
	use(t, d, 0, 10)
	d.flush()
	write := func(path string) {
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, nil, 0o600))
	}
	write(filepath.Join(dir, "data-v0/0123456789abcdef.pack"))
	_, ours := filesIn(dir)
	theirs := []string{"0123456789abcdef.pack", "data-v1/notes.txt", "index-v1/mine/table", "photos/table", "table"}
	for _, path := range theirs {
		write(filepath.Join(dir, path))
	}
	write(filepath.Join(outside, "table"))
	check(os.Symlink(outside, filepath.Join(dir, "sizes-v2")))

	held := must(Measure(dir))
	if held.Bytes() != ours || held.Rendered != (Amount{2, d.Bytes()}) || held.Records.Files != 1 || held.Leftovers.Files != 1 {
		t.Errorf("measured %+v, want %d bytes in all", held, ours)
	}
	if removed := must(Prune(dir, time.Now().Add(-time.Hour))); removed != (Usage{}) {
		t.Errorf("removed %+v, though all was used in the last hour", removed)
	}
	if removed := must(Prune(dir, time.Now().Add(time.Second))); removed != held {
		t.Errorf("removed %+v of %+v", removed, held)
	}
	if left, _ := filesIn(dir); !slices.Equal(left, theirs) {
		t.Errorf("left %q, want %q", left, theirs)
	}
	must(os.Stat(filepath.Join(outside, "table")))
	use(t, d, 0, 10)
	d.flush()
	warned.expect(t, 0)
}
