package cache

import (
	"math"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestCgroupMemory(t *testing.T) {
	for name, tc := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"none": {nil, math.MaxInt64},
		"v2, limited above": {map[string]string{
			"proc/self/cgroup":                  "0::/job/step\n",
			"sys/fs/cgroup/job/memory.max":      "4096\n",
			"sys/fs/cgroup/job/step/memory.max": "max\n",
		}, 4096},
		"v1, in a container": {map[string]string{
			"proc/self/cgroup":                           "5:cpu:/x\n4:memory:/docker/abc\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "8192\n",
		}, 8192},
	} {
		root := fstest.MapFS{}
		for path, text := range tc.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupMemory(root); got != tc.want {
			t.Errorf("%s: got %d, want %d", name, got, tc.want)
		}
	}
}

func TestDefaultsOnALocalDisk(t *testing.T) {
	base := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", base)
	if got := DefaultDir(); got != filepath.Join(base, "framefs") {
		t.Errorf("the folder is %s", got)
	}
	if got := DefaultDiskBudget(DefaultDir()); got != 10<<30 {
		t.Errorf("the budget is %d", got)
	}
}
