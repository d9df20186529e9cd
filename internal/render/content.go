package render

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"framefs/internal/dataset"
	"framefs/internal/render/policy"
)

// Content is an open file. It is safe for concurrent use.
type Content interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Resident returns the memory that a file holds while it is open.
func Resident(c Content) int64 {
	if file, ok := c.(interface{ Resident() int64 }); ok {
		return file.Resident()
	}
	return 0
}

// A Lender is Content that gives its bytes without a copy.
type Lender interface {
	Content
	// Borrow returns the bytes from start to end, which lie within the file. Work on them stops if the
	// context ends.
	Borrow(ctx context.Context, start, end int64) (Loan, error)
}

// A ContextReader is Content whose reads may make other files, as a shard's do.
type ContextReader interface {
	// ReadAtContext is ReadAt, but its work stops if the context ends.
	ReadAtContext(ctx context.Context, p []byte, offset int64) (int, error)
}

// A Loan is bytes that must not be modified, and are valid until it is returned.
type Loan struct {
	Parts  [][]byte
	frames []lentFrame
}

// A lentFrame is one that a Loan has a part of, and what the Loan's reader leaves of it.
type lentFrame struct {
	held
	use policy.Use
}

func (l *Loan) lend(frame held, part []byte, use policy.Use) {
	l.Parts, l.frames = append(l.Parts, part), append(l.frames, lentFrame{frame, use})
}

// Return ends the loan.
func (l Loan) Return() {
	for _, frame := range l.frames {
		frame.release(frame.use)
	}
}

func readAt(ctx context.Context, file Lender, p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, errors.New("read at a negative offset")
	}
	loan, err := file.Borrow(ctx, min(offset, file.Size()), min(offset+int64(len(p)), file.Size()))
	if err != nil {
		return 0, err
	}
	defer loan.Return()
	for _, part := range loan.Parts {
		n += copy(p[n:], part)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// InMemory is the Content of a small file. Its bytes are shared, and must not be modified.
type InMemory []byte

func (m InMemory) Size() int64  { return int64(len(m)) }
func (m InMemory) Close() error { return nil }

func (m InMemory) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m).ReadAt(p, offset)
}

func (m InMemory) Borrow(_ context.Context, start, end int64) (Loan, error) {
	return Loan{Parts: [][]byte{m[start:end]}}, nil
}

// cached is InMemory for a file of the memory cache, which counts against the budget while it is open.
type cached struct {
	InMemory
	close func()
}

func (h held) content() Content {
	return cached{h.data, sync.OnceFunc(func() { h.release(policy.Wholly) })}
}

// Resident is the memory that the file holds while it is open.
func (c cached) Resident() int64 { return c.Size() }

func (c cached) Close() error {
	c.close()
	return nil
}

// sourceFile is the Content of a file that passes through.
type sourceFile struct {
	dataset.Reader
	size int64
}

func (f sourceFile) Size() int64 { return f.size }
