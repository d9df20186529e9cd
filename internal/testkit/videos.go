package testkit

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

var making sync.Mutex

// AwkwardVideos returns the folder of one set of generated videos: "good", "bad", "damaged" or "mixed".
// They are made once for each version of their scripts and of ffmpeg, and kept in bin/. Tests must not
// change them.
func AwkwardVideos(t testing.TB, set string) string {
	t.Helper()
	making.Lock()
	defer making.Unlock()
	scripts := []string{filepath.Join(Root(), "scripts/awkward-videos.sh"), filepath.Join(Root(), "scripts/mixed-videos.sh")}
	version := sha256.Sum256(append(Run(t, "cat", scripts...), Run(t, "ffmpeg", "-version")...))
	dir := filepath.Join(Root(), "bin", fmt.Sprintf("videos-%x", version[:4]))
	if _, err := os.Stat(dir); err != nil {
		draft := fmt.Sprintf("%s.%d", dir, os.Getpid())
		defer os.RemoveAll(draft)
		for _, script := range scripts {
			Run(t, script, draft)
		}
		// The tests of another package may have got there first, with the same files.
		if err := os.Rename(draft, dir); err != nil && !os.IsExist(err) {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, set)
}
