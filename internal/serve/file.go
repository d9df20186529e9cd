package serve

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"framefs/internal/recipe"
	"framefs/internal/render"
)

const plainText = "text/plain; charset=utf-8"

// contentTypes has only types that a browser shows without running them. Other files are downloaded.
var contentTypes = map[string]string{
	".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".webp": "image/webp", ".gif": "image/gif",
	".mp4": "video/mp4", ".webm": "video/webm", ".wav": "audio/wav", ".json": "application/json",
	".txt": plainText, ".jsonl": plainText, ".csv": plainText, ".md": plainText, ".yaml": plainText,
}

func contentType(name string) string {
	return cmp.Or(contentTypes[strings.ToLower(path.Ext(name))], "application/octet-stream")
}

func (s *Server) serveFile(w *response, r *request, x recipe.Recipe) error {
	// A key holds for one build, and a URL, by its token, for one process.
	key := x.Key()
	etag := fmt.Sprintf(`"%x"`, xxh3.HashString128(key).Bytes())
	w.Header().Set("ETag", etag)
	if r.Header.Get("If-None-Match") == etag { // ServeContent would tell so only once the file is made
		w.WriteHeader(http.StatusNotModified)
		return nil
	}
	leave, err := s.transfers.admit(r.Context(), w)
	if err != nil {
		return err
	}
	defer leave()

	f := &file{ctx: r.Context(), server: s, recipe: x, key: key}
	defer f.close()
	size, err := f.measure()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType(r.path))
	http.ServeContent(w, r.Request, "", time.Time{}, io.NewSectionReader(f, 0, size))
	return f.failure()
}

// holdTime is how long a client may keep a large file in memory. After that the file is among the idle ones,
// whose budget may close it, so slow clients cost no more memory however many they are.
const holdTime = 250 * time.Millisecond

// A file is the contents of one response, which are opened when they are needed. It is safe for concurrent
// use, since ServeContent reads several ranges in a goroutine that may outlive it.
type file struct {
	ctx    context.Context
	server *Server
	recipe recipe.Recipe
	key    string

	mu      sync.Mutex
	content render.Content // nil while it is not open
	size    int64
	sized   bool
	served  int64
	err     error // of the first read that failed, which ServeContent does not report
}

// measure makes the file only if nothing else tells its size.
func (f *file) measure() (size int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.size, f.sized = f.server.renderer.KnownSize(f.recipe); !f.sized {
		f.err = f.open()
	}
	return f.size, f.err
}

func (f *file) open() error {
	if f.content != nil {
		return nil
	}
	if f.content = f.server.idle.take(f.key); f.content == nil {
		content, err := f.server.renderer.Open(f.ctx, f.recipe)
		if err != nil {
			return err
		}
		f.content = content
	}
	if f.sized && f.content.Size() != f.size {
		return fmt.Errorf("made %d bytes, and %d before; start the server again", f.content.Size(), f.size)
	}
	f.size, f.sized = f.content.Size(), true
	if render.Resident(f.content) > chunkSize {
		time.AfterFunc(holdTime, f.letGo)
	}
	return nil
}

// ReadAt gives all of p, which lies within the file, or an error.
func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err = cmp.Or(f.err, f.ctx.Err()); f.err == nil {
		f.err = f.read(p, offset)
	}
	if f.err != nil {
		return 0, f.err
	}
	f.served += int64(len(p))
	return len(p), nil
}

func (f *file) read(p []byte, offset int64) (err error) {
	defer recoverAs(&err, f.server.opts.Log) // nothing else would, in ServeContent's goroutine
	if err := f.open(); err != nil {
		return err
	}
	return readFull(f.ctx, f.content, p, offset)
}

// readFull copies even what is lent, since the client may take long to accept it.
func readFull(ctx context.Context, content render.Content, p []byte, offset int64) error {
	if reader, ok := content.(render.ContextReader); ok {
		_, err := reader.ReadAtContext(ctx, p, offset)
		return err
	}
	lender, ok := content.(render.Lender)
	if !ok {
		_, err := io.ReadFull(io.NewSectionReader(content, offset, int64(len(p))), p)
		return err
	}
	loan, err := lender.Borrow(ctx, offset, offset+int64(len(p)))
	if err != nil {
		return err
	}
	defer loan.Return()
	for _, part := range loan.Parts {
		p = p[copy(p, part):]
	}
	return nil
}

func (f *file) failure() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.err
}

func (f *file) letGo() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.release()
}

// release closes the contents, unless a client may come back for the rest. A player that seeks hangs up first.
func (f *file) release() {
	switch {
	case f.content == nil:
	case f.served < f.size && (f.err == nil || f.ctx.Err() != nil):
		f.server.idle.put(f.key, f.content)
	default:
		f.content.Close()
	}
	f.content = nil
}

func (f *file) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.release()
	f.err = fs.ErrClosed
}
