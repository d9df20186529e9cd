// Package render turns recipes into bytes.
package render

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"framefs/cache"
	"framefs/dataset"
	"framefs/recipe"
	"framefs/stats"
)

// Options bounds what a Renderer uses.
type Options struct {
	Threads             int
	CacheMem, CacheDisk int64
	CacheDir, IndexDir  string
	Counters            *stats.Counters
	Log                 *slog.Logger
}

// Content is an open file.
type Content interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// A Renderer serves the files that need no decoding.
type Renderer struct {
	records *cache.Records
	disk    *cache.Disk
}

type content struct {
	dataset.Reader
	size int64
}

func (c content) Size() int64 { return c.size }

func New(o Options) (*Renderer, error) {
	return &Renderer{cache.OpenRecords(o.CacheDir, o.IndexDir, o.Log), cache.OpenDisk(o.CacheDir, o.CacheDisk, "", o.Log)}, nil
}

func (r *Renderer) Records() *cache.Records               { return r.records }
func (r *Renderer) Disk() *cache.Disk                     { return r.disk }
func (r *Renderer) Close()                                { r.disk.Close() }
func (r *Renderer) KnownSize(recipe.Recipe) (int64, bool) { return 0, false }

func (r *Renderer) Open(ctx context.Context, x recipe.Recipe) (Content, error) {
	switch x := x.(type) {
	case recipe.Bytes:
		return content{dataset.BytesReader(x), int64(len(x))}, nil
	case recipe.Copy:
		reader, err := x.File.Open(ctx)
		return content{reader, x.File.Size}, err
	}
	return nil, errors.ErrUnsupported
}

func (r *Renderer) Video(context.Context, dataset.File) ([]dataset.VideoInfo, error) {
	return nil, errors.ErrUnsupported
}

func (r *Renderer) Gray(context.Context, dataset.Video, int) (dataset.Array, error) {
	return dataset.Array{}, errors.ErrUnsupported
}

func (r *Renderer) Verify(context.Context, dataset.Video, int) ([]int, error) {
	return nil, errors.ErrUnsupported
}
