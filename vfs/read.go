package vfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/zeebo/xxh3"

	"framefs/internal/dataset"
	"framefs/internal/render"
)

// Open declines, which the kernel remembers: it then opens files by itself, keeps their pages, and
// serves a second read with no request at all.
func (f *filesystem) Open(<-chan struct{}, *fuse.OpenIn, *fuse.OpenOut) fuse.Status {
	return fuse.ENOSYS
}

// Flush declines as Open does.
func (f *filesystem) Flush(<-chan struct{}, *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

func (f *filesystem) Read(interrupt <-chan struct{}, req *fuse.ReadIn, _ []byte) (fuse.ReadResult, fuse.Status) {
	in := f.begin(req.NodeId)
	size := max(in.size.Load(), 0)
	start := min(int64(req.Offset), size)
	end := min(start+int64(req.Size), size)
	if in.live {
		return fuse.ReadResultData(in.snapshot[start:end]), fuse.OK
	}
	// A file that its lookup has just made needs no waiting, and no second thread.
	if file := f.openFiles.get(in.version); file != nil {
		if render.Resident(file.Content) > 0 {
			result, err := f.readFrom(f.ctx, file, in, start, end)
			return result, fuse.ToStatus(err)
		}
		file.release()
	}
	result, status := await(f, interrupt, req.Pid, in.place, func(ctx context.Context) (fuse.ReadResult, error) {
		return f.read(ctx, in, start, end)
	})
	if status == fuse.Status(syscall.ESTALE) && !in.stale.Swap(true) {
		// So that opening it again finds the new version. This may wait on lookups in the folder.
		go f.server.EntryNotify(in.parent.id, in.name)
	}
	return result, status
}

// read gives all the bytes or an error. The kernel would take fewer for the end of the file.
func (f *filesystem) read(ctx context.Context, in *inode, start, end int64) (fuse.ReadResult, error) {
	file, err := f.open(ctx, in)
	if err != nil {
		return nil, err
	}
	return f.readFrom(ctx, file, in, start, end)
}

// readFrom is read for a file that is open, which it releases.
func (f *filesystem) readFrom(ctx context.Context, file *openFile, in *inode, start, end int64) (fuse.ReadResult, error) {
	defer file.release()
	if size := in.size.Load(); file.Size() != size {
		return nil, f.fail(in.place, file.source, fmt.Errorf("made %d bytes, and %d before; mount again", file.Size(), size))
	}
	result, err := readRange(ctx, file.Content, start, end)
	if err != nil {
		f.openFiles.drop(in.version)
		return nil, f.fail(in.place, file.source, err)
	}
	if file.served.Add(end-start) >= file.Size() {
		f.openFiles.drop(in.version)
	}
	return result, nil
}

func readRange(ctx context.Context, content render.Content, start, end int64) (fuse.ReadResult, error) {
	if lender, ok := content.(render.Lender); ok {
		loan, err := lender.Borrow(ctx, start, end)
		const mostParts = 1000 // the kernel takes 1,024 in one write
		if len(loan.Parts) > mostParts {
			loan.Parts = [][]byte{bytes.Join(loan.Parts, nil)}
		}
		return borrowed{loan, int(end - start)}, err
	}
	buf := newBuffer(int(end - start))
	if _, err := io.ReadFull(io.NewSectionReader(content, start, end-start), buf.data); err != nil {
		buf.Done()
		return nil, err
	}
	return buf, nil
}

// open returns the contents of the version of a file that an inode stands for, or an errno.
func (f *filesystem) open(ctx context.Context, in *inode) (*openFile, error) {
	if file := f.openFiles.get(in.version); file != nil {
		return file, nil
	}
	e, err := f.recall(ctx, in)
	if err != nil {
		return nil, f.fail(in.place, e.Source, err)
	}
	file, err := f.keepOpen(ctx, in.version, e)
	if err != nil {
		return nil, f.fail(in.place, e.Source, err)
	}
	return file, nil
}

// recall finds a file's recipe again, unless its source has changed.
func (f *filesystem) recall(ctx context.Context, in *inode) (entry, error) {
	e, err := f.resolve(ctx, in.place, f.recently())
	if errors.Is(err, errNoEntry) || err == nil && (e.Recipe == nil || versionOf(e) != in.version) {
		err = dataset.ErrChanged
	}
	return e, err
}

func (f *filesystem) keepOpen(ctx context.Context, version uint64, e entry) (*openFile, error) {
	content, err := f.renderer.Open(ctx, e.Recipe)
	if err != nil {
		return nil, err
	}
	return f.openFiles.add(version, content, e.Source), nil
}

func versionOf(e entry) uint64 { return xxh3.HashString(e.Recipe.Key()) }

// borrowed is a reply that goes to the kernel straight from the renderer's memory.
type borrowed struct {
	render.Loan
	size int
}

func (b borrowed) Slices() ([][]byte, fuse.Status)    { return b.Parts, fuse.OK }
func (b borrowed) Bytes([]byte) ([]byte, fuse.Status) { return bytes.Join(b.Parts, nil), fuse.OK }
func (b borrowed) Size() int                          { return b.size }
func (b borrowed) Done()                              { b.Return() }

// A buffer is a reply to a read. The request's own buffer will not do, since it is used again as
// soon as a killed reader is answered, while the read may still go on.
type buffer struct{ data []byte }

var buffers = sync.Pool{New: func() any { return new(buffer) }}

func newBuffer(size int) *buffer {
	b := buffers.Get().(*buffer)
	if cap(b.data) < size {
		b.data = make([]byte, size)
	}
	b.data = b.data[:size]
	return b
}

func (b *buffer) Bytes([]byte) ([]byte, fuse.Status) { return b.data, fuse.OK }
func (b *buffer) Size() int                          { return len(b.data) }
func (b *buffer) Done()                              { buffers.Put(b) }
