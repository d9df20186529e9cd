package serve

import (
	"time"

	"framefs/cache"
	"framefs/internal/render"
)

const (
	idleBytes = 32 << 20
	idleCount = 64
	idleTime  = 30 * time.Second
)

// idleFiles keeps files open that have been read in part, by the keys of their recipes. Without it, a file that
// the caches do not keep would be made again for each range, and for the GET after a HEAD.
type idleFiles struct{ files *cache.LRU[string, idleFile] }

type idleFile struct {
	render.Content
	since time.Time
}

func newIdleFiles() idleFiles {
	return idleFiles{cache.NewLRU(idleBytes, func(_ string, f idleFile) { f.Close() })}
}

// put takes over content.
func (i idleFiles) put(key string, content render.Content) {
	i.files.Add(key, idleFile{content, time.Now()}, max(render.Resident(content), idleBytes/idleCount))
}

// take hands a file over to the caller, or returns nil.
func (i idleFiles) take(key string) render.Content {
	f, _ := i.files.Remove(key)
	return f.Content
}

// expire closes the files that have been idle that long.
func (i idleFiles) expire(age time.Duration) {
	for _, key := range i.files.Keys() {
		if f, _ := i.files.Peek(key); time.Since(f.since) < age {
			continue
		}
		if content := i.take(key); content != nil {
			content.Close()
		}
	}
}
