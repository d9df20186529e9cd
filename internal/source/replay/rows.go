package replay

import (
	"context"
	"io/fs"
	"path"

	"framefs/internal/dataset"
)

const (
	// largeSlab is the size from which a slab counts as one of pictures.
	largeSlab = 256 << 10
	// maxSlab bounds the rows that are decoded together because they share chunks.
	maxSlab = 1 << 30
	// maxChunks bounds the files that one array of one episode lies in.
	maxChunks = 1 << 20
)

// rows is a part of an array, in one version of the chunks that hold it. A writer may add or rewrite any chunk
// alone, so the identity covers each of these and no other: adding an episode leaves the earlier ones cached.
//
// The rows that share chunks are a slab, which is decoded at once and kept. So reading in order inflates each chunk once.
type rows struct {
	array
	format       *Format
	first, count int
	slabRows     int
	slabs        []string                // the ID of each, from the one that holds first
	chunks       map[string]dataset.File // by their keys within the array
}

// rows finds the chunks of count rows from first.
func (b *buffer) rows(ctx context.Context, a array, first, count int) (*rows, error) {
	r := &rows{array: a, format: b.Format, first: first, count: count, chunks: map[string]dataset.File{}}
	r.slabRows = max(1, min(a.ChunkRows(), maxSlab/max(a.RowBytes(), 1)))
	looked := 0
	for i := 0; r.slabStart(i) < first+count; i++ {
		start, n := r.slabStart(i), r.slabLen(i)
		ids := []string{a.Form()}
		for key := range a.Keys(start, n) {
			if looked++; looked > maxChunks {
				return nil, dataset.BadDataf("%s: an episode lies in over %d chunks, which is the limit; write it in larger ones", b.name(a.key), maxChunks)
			}
			file, ok, err := b.chunk(ctx, path.Join(a.key, key))
			if err != nil {
				return nil, err
			} else if ok {
				r.chunks[key], ids = file, append(ids, file.ID())
			}
		}
		r.slabs = append(r.slabs, dataset.ID(ids, start, n))
	}
	return r, nil
}

func (r *rows) id() string { return dataset.ID("zarr rows", r.slabs, r.first, r.count) }

func (r *rows) slabStart(i int) int { return (r.first/r.slabRows + i) * r.slabRows }

func (r *rows) slabLen(i int) int { return min(r.slabRows, r.Shape[0]-r.slabStart(i)) }

// row counts from first.
func (r *rows) row(ctx context.Context, row int) (dataset.Array, error) {
	row += r.first - r.slabStart(0)
	slab, err := r.slab(ctx, row/r.slabRows)
	if err != nil {
		return dataset.Array{}, err
	}
	return slab.Row(row % r.slabRows), nil
}

func (r *rows) slab(ctx context.Context, i int) (dataset.Array, error) {
	load := func(ctx context.Context) (dataset.Array, error) {
		return r.Rows(ctx, r.slabs[i], r.chunk, r.slabStart(i), r.slabLen(i))
	}
	if r.slabLen(i)*r.RowBytes() >= largeSlab {
		return r.format.largeSlabs.Get(ctx, r.slabs[i], load)
	}
	return r.format.smallSlabs.Get(ctx, r.slabs[i], load)
}

func (r *rows) chunk(_ context.Context, key string) (dataset.File, error) {
	file, ok := r.chunks[key]
	if !ok {
		return file, fs.ErrNotExist
	}
	r.format.chunksRead.Add(1)
	return file, nil
}

// file returns the chunk of a row, for an array whose chunks are each one image file.
func (r *rows) file(_ context.Context, row int) (dataset.File, error) {
	for key := range r.Keys(r.first+row, 1) {
		if file, ok := r.chunks[key]; ok {
			file.Name += "/picture" // which then takes an extension, and still lies within the chunk
			return file, nil
		}
	}
	return dataset.File{}, dataset.BadDataf("%s has no chunk for row %d; copy the buffer again", path.Dir(r.metadata.Name), r.first+row)
}
