package vfs

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"framefs/internal/render"
)

const (
	// Small and large files are kept apart, so that a stream of frames does not push out a video
	// that took minutes to make.
	largeFile  = 4 << 20
	openOfEach = 64
	// openBytes bounds the memory that they hold. The newest two stay however large.
	openBytes = 32 << 20
	idleTime  = 30 * time.Second
)

// An openFile is the open contents of a file.
type openFile struct {
	render.Content
	version uint64
	source  string
	served  atomic.Int64 // bytes given to the kernel
	holders atomic.Int32
	used    time.Time // guarded by openFiles.mu
}

func (p *openFile) release() {
	if p.holders.Add(-1) == 0 {
		p.Close()
	}
}

func (p *openFile) large() bool { return p.Size() > largeFile }

// openFiles keeps files open from one request to the next. The kernel tells of no open or close, and
// without this a file that the caches do not keep would be made again for each of its reads.
type openFiles struct {
	mu   sync.Mutex
	open []*openFile // least recently used first
}

// get returns a file, which the caller must release, or nil.
func (s *openFiles) get(version uint64) *openFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.getLocked(version)
}

func (s *openFiles) getLocked(version uint64) *openFile {
	i := slices.IndexFunc(s.open, func(p *openFile) bool { return p.version == version })
	if i < 0 {
		return nil
	}
	p := s.open[i]
	p.holders.Add(1)
	p.used = time.Now()
	s.open = append(slices.Delete(s.open, i, i+1), p)
	return p
}

// add takes over content, and returns it as get does.
func (s *openFiles) add(version uint64, content render.Content, source string) *openFile {
	p := &openFile{Content: content, version: version, source: source, used: time.Now()}
	p.holders.Store(2) // the list and the caller
	s.mu.Lock()
	first := s.getLocked(version) // reads of one file may have raced to open it
	if first == nil {
		s.open = append(s.open, p)
	}
	s.mu.Unlock()
	if first != nil {
		content.Close()
		return first
	}

	count, bytes := 0, int64(0)
	s.remove(func(old *openFile) bool {
		if old.large() != p.large() {
			return false
		}
		resident := render.Resident(old.Content)
		count, bytes = count+1, bytes+resident
		inUse := old.holders.Load() > 1
		return !inUse && (count > openOfEach || count > 2 && bytes > openBytes && resident > 0)
	})
	return p
}

func (s *openFiles) drop(version uint64) {
	s.remove(func(p *openFile) bool { return p.version == version })
}

// expire lets go of idle files until ctx ends, and then of all.
func (s *openFiles) expire(ctx context.Context) {
	for tick := time.Tick(idleTime / 4); ; {
		select {
		case <-tick:
			s.remove(func(p *openFile) bool { return time.Since(p.used) > idleTime })
		case <-ctx.Done():
			s.remove(func(*openFile) bool { return true })
			return
		}
	}
}

// remove lets go of the files that match, which it is shown newest first.
func (s *openFiles) remove(match func(*openFile) bool) {
	var removed []*openFile
	s.mu.Lock()
	for i, p := range slices.Backward(s.open) {
		if match(p) {
			removed = append(removed, p)
			s.open = slices.Delete(s.open, i, i+1)
		}
	}
	s.mu.Unlock()
	for _, p := range removed {
		p.release()
	}
}
