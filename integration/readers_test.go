package integration

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// errWrong marks an answer that differs from the model's, as opposed to a failure to answer.
var errWrong = errors.New("wrong answer")

// errBus marks a mapped page that cannot be read. The kernel does not tell the errno.
var errBus = errors.New("SIGBUS")

// A reader does random operations on a mount, and compares the answers with a model.
type reader struct {
	*model
	m      *mounted
	random *rand.Rand
}

// A crowd is readers that work at once.
type crowd struct {
	m                    *mounted
	right, failed, wrong atomic.Int64 // operations
	stopping             atomic.Bool
	running              sync.WaitGroup
}

// startReaders starts a crowd. A wrong answer fails the test, and so does any error but those allowed.
func (w *model) startReaders(m *mounted, seed uint64, allowed ...error) *crowd {
	const readers = 8
	c := &crowd{m: m}
	for i := range uint64(readers) {
		r := reader{w, m, rand.New(rand.NewPCG(seed, i))}
		c.running.Go(func() {
			for !c.stopping.Load() && !m.t.Failed() {
				err := pick(r.random, r.readFile, r.readPart, r.mapFile, r.stat, r.list, r.missFile, r.scan, r.readWindow, r.readMovie)()
				switch {
				case err == nil:
					c.right.Add(1)
				case errors.Is(err, errWrong):
					c.wrong.Add(1)
					m.t.Error(err)
				default:
					c.failed.Add(1)
					if !slices.ContainsFunc(allowed, func(e error) bool { return errors.Is(err, e) }) {
						m.t.Error(err)
					}
				}
			}
		})
	}
	m.t.Cleanup(c.stop)
	return c
}

// await returns after that many more operations.
func (c *crowd) await(operations int) {
	c.m.t.Helper()
	done := func() int64 { return c.right.Load() + c.failed.Load() }
	for goal := done() + int64(operations); done() < goal && !c.m.t.Failed(); {
		before := done()
		eventually(c.m.t, "a reader gets an answer", func() bool { return done() > before || c.m.t.Failed() })
	}
}

func (c *crowd) stop() {
	c.stopping.Store(true)
	c.running.Wait()
}

func (c *crowd) stopAfter(operations int) {
	c.m.t.Helper()
	c.await(operations)
	c.stop()
}

// withFile opens a file, and afterwards has the kernel forget its bytes, so that the next read of it
// reaches the daemon.
func withFile(path string, use func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return errors.Join(use(file), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
}

func readAfresh(path string) (data []byte, err error) {
	err = withFile(path, func(file *os.File) error {
		data, err = io.ReadAll(file)
		return err
	})
	return data, err
}

// compare returns err, or else whether the bytes are wrong.
func compare(what string, got, want []byte, err error) error {
	if err == nil && !bytes.Equal(got, want) {
		return fmt.Errorf("%w: %s differs: %d bytes, want %d", errWrong, what, len(got), len(want))
	}
	return err
}

func (r reader) read(name string) error {
	got, err := readAfresh(r.m.path(name))
	return compare(name, got, r.files[name], err)
}

func (r reader) readFile() error { return r.read(pick(r.random, r.names...)) }

func (r reader) readMovie() error {
	return r.read("videos/" + pick(r.random, r.videos...).episode + "/rgb/cam0.mp4")
}

func (r reader) readPart() error {
	name := pick(r.random, r.names...)
	want := r.files[name]
	offset, got := r.random.IntN(len(want)), make([]byte, 1+r.random.IntN(2*len(want)))
	return withFile(r.m.path(name), func(file *os.File) error {
		n, err := file.ReadAt(got, int64(offset))
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return compare(fmt.Sprint(name, " from ", offset), got[:n], want[offset:min(offset+len(got), len(want))], err)
	})
}

func (r reader) mapFile() error {
	name := pick(r.random, r.names...)
	return withFile(r.m.path(name), func(file *os.File) (err error) {
		mapped, err := unix.Mmap(int(file.Fd()), 0, len(r.files[name]), unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			return err
		}
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer func() {
			if recover() != nil {
				err = fmt.Errorf("a page of %s: %w", name, errBus)
			}
			err = errors.Join(err, unix.Munmap(mapped))
		}()
		return compare("the mapping of "+name, mapped, r.files[name], nil)
	})
}

func (r reader) stat() error {
	name := pick(r.random, r.names...)
	info, err := os.Stat(r.m.path(name))
	if err == nil && info.Size() != int64(len(r.files[name])) {
		return fmt.Errorf("%w: stat gives %s %d bytes, want %d", errWrong, name, info.Size(), len(r.files[name]))
	}
	return err
}

func (r reader) list() error {
	dir := path.Dir(pick(r.random, r.names...))
	for range r.random.IntN(3) {
		dir = path.Dir(dir)
	}
	entries, err := os.ReadDir(r.m.path(dir))
	if err == nil && !slices.EqualFunc(entries, r.folders[dir], func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		return fmt.Errorf("%w: %s lists %v, want %q", errWrong, dir, entries, r.folders[dir])
	}
	return err
}

func (r reader) missFile() error {
	episode := pick(r.random, r.videos...).episode
	frames := len(r.pixels[episode])
	name := pick(r.random,
		fmt.Sprintf("flat/%s/%010d.%s", episode, frames, r.flags.format),
		fmt.Sprintf("frames/%s/rgb/cam0/1.%s", episode, r.flags.format),
		fmt.Sprintf("clips/%s/cam0/1-%d.npy", episode, frames+1),
		fmt.Sprintf("videos/%s/rgb/cam1.mp4", episode),
	)
	switch _, err := os.Stat(r.m.path(name)); {
	case err == nil:
		return fmt.Errorf("%w: %s exists", errWrong, name)
	case !errors.Is(err, syscall.ENOENT):
		return err
	}
	return nil
}

// scan reads frames at a constant step, which sets off read-ahead.
func (r reader) scan() error {
	episode, step := pick(r.random, r.videos...).episode, pick(r.random, 1, 1, 3, -1)
	frames := len(r.pixels[episode])
	frame := pick(r.random, 0, r.random.IntN(frames))
	for left := r.random.IntN(40); left >= 0 && frame >= 0 && frame < frames; left, frame = left-1, frame+step {
		if err := r.read(fmt.Sprintf("flat/%s/%010d.%s", episode, frame, r.flags.format)); err != nil {
			return err
		}
	}
	return nil
}

// readWindow reads a clip that is not listed.
func (r reader) readWindow() error {
	episode, step := pick(r.random, r.videos...).episode, pick(r.random, 1, 3)
	pixels := r.pixels[episode]
	begin := r.random.IntN(len(pixels))
	end := min(begin+pick(r.random, 2, 10), len(pixels))
	var want []byte
	for i := begin; i < end; i += step {
		want = append(want, pixels[i]...)
	}
	name := fmt.Sprintf("clips/%s/cam0/%d-%d_s%d.npy", episode, begin, end, step)
	got, err := readAfresh(r.m.path(name))
	return compare(name, npyData(got), want, err)
}

// wantEveryFile reads the whole model from a mount.
func (w *model) wantEveryFile(m *mounted) {
	m.t.Helper()
	for _, name := range w.names {
		if err := (reader{model: w, m: m}).read(name); err != nil {
			m.t.Fatal(err)
		}
	}
}
