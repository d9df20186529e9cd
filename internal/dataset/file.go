// Package dataset is the small model that every other package shares: files, folders, episodes,
// their tracks and arrays, and the arithmetic of sampling them.
//
// It imports no other framefs package.
package dataset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

var (
	// ErrChanged reports that a file is no longer the version that a File describes.
	ErrChanged = errors.New("the file changed while it was in use")

	// ErrUnavailable reports a store that is down, or that refuses its requests.
	ErrUnavailable = errors.New("the storage is unavailable")
)

// A File is one version of a sequence of bytes: a file on disk, an object, a member of a tar.
type File struct {
	Name    string // where it is: an absolute path or a URL; a part of a file is named as below it, like "shard.tar/member"
	Rel     string // its path within its source, the same on every machine
	Size    int64
	ModTime time.Time
	Version string // whatever else tells versions apart: an inode number, an ETag, an offset

	// ChangeTime moves whenever the file may have been written, but also at a chmod or a new link. So it is
	// no part of the ID. It is zero where the store has none.
	ChangeTime time.Time `json:"-"`

	// Open gives the bytes. It, or a later ReadAt, fails with ErrChanged rather than give bytes of
	// another version. The context governs the opening only.
	Open func(ctx context.Context) (Reader, error) `json:"-"`
}

// A Reader is an open File. It is safe for concurrent use.
type Reader interface {
	io.ReaderAt
	io.Closer
}

// Remote reports whether each read of the file is a request to a server.
func (f File) Remote() bool { return strings.HasPrefix(f.Name, "s3://") }

// ID is equal for two Files only if they have the same bytes.
func (f File) ID() string {
	return fmt.Sprintf("%q %d %d %q", f.Name, f.Size, f.ModTime.UnixNano(), f.Version)
}

// ReadAll returns the whole file.
func (f File) ReadAll(ctx context.Context) ([]byte, error) {
	r, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, f.Size)
	if _, err := io.ReadFull(io.NewSectionReader(r, 0, f.Size), data); err != nil {
		return nil, fmt.Errorf("read %s: %w", f.Name, err)
	}
	return data, nil
}

// BytesReader returns a Reader of data.
func BytesReader(data []byte) Reader { return nopCloser{bytes.NewReader(data)} }

type nopCloser struct{ io.ReaderAt }

func (nopCloser) Close() error { return nil }
