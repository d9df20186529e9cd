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
	check(os.Chtimes(d.largePath(idOf(d.build, "0")), time.Time{}, time.Now().Add(-time.Minute)))
	pack := Amount{1, 10 * smallSize}
	for _, step := range []struct {
		opts PruneOptions
		want Usage
	}{
		{PruneOptions{KeepAge: time.Hour, All: true}, Usage{}},
		{PruneOptions{KeepBytes: pack.Bytes}, Usage{Rendered: Amount{1, d.Bytes() - pack.Bytes}, Leftovers: held.Leftovers}},
		{PruneOptions{}, Usage{Rendered: pack}},
		{PruneOptions{All: true}, Usage{Sizes: held.Sizes, Records: held.Records}},
	} {
		if removed := must(Prune(dir, step.opts)); removed != step.want {
			t.Errorf("%+v removed %+v, want %+v", step.opts, removed, step.want)
		}
	}
	if left, _ := filesIn(dir); !slices.Equal(left, theirs) {
		t.Errorf("left %q, want %q", left, theirs)
	}
	must(os.Stat(filepath.Join(outside, "table")))
	use(t, d, 0, 10)
	d.flush()
	warned.expect(t, 0)
}
