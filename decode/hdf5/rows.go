package hdf5

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"

	"framefs/internal/dataset"
	"framefs/internal/slots"
)

// parallelBytes is the least work that is worth another core.
const parallelBytes = 1 << 20

// Rows reads n rows of a dataset from first, which must exist. They come on a first axis of their own, even from a
// dataset with no axes. It decodes all the chunks that they touch, so a caller who will want the other rows of those
// should ask for them at once.
//
// Variable elements come as references, for Resolve or Sequence.
func (f File) Rows(r io.ReaderAt, d *Dataset, first, n int) (dataset.Array, error) {
	p := f.parser(r)
	a := dataset.Array{DType: d.Type.DType, Shape: append([]int{n}, d.RowShape()...), Data: p.stored(d, first, n)}
	if d.Type.Variable {
		a.DType = dataset.DType(fmt.Sprint("|V", d.Type.Size))
	} else {
		d.Type.normalize(a.Data)
	}
	return a, p.err
}

// Resolve returns the Object array that references stand for: of strings, or of arrays of one axis.
func (f File) Resolve(r io.ReaderAt, d *Dataset, references dataset.Array) (dataset.Array, error) {
	p := f.parser(r)
	a := p.array(d.Type, references.Shape, references.Data)
	return a, p.err
}

// Sequence returns the bytes of the file that hold the items of one reference.
func (f File) Sequence(r io.ReaderAt, d *Dataset, reference dataset.Array) (offset, size int64, err error) {
	p := f.parser(r)
	s := p.sequence(p.cursor(reference.Data), d.Type)
	p.holds(s.address, s.size)
	return f.Base + s.address, s.size, p.err
}

// Offset returns where in the file a row begins, if it is stored in one piece and with no filter.
func (f File) Offset(d *Dataset, row int) (offset int64, ok bool) {
	address := d.rowAddress(row)
	return f.Base + address, address != undefined
}

// rowAddress is undefined unless the row is stored in one piece, with no filter.
func (d *Dataset) rowAddress(row int) int64 {
	address := d.Address
	if d.ChunkShape != nil {
		chunks := d.ChunksOf(row, 1)
		if len(d.Filters) > 0 || !d.chunksHoldRows() || len(chunks) == 0 || chunks[0].Size != int64(d.chunkBytes()) {
			return undefined
		}
		address, row = chunks[0].Address, row%d.ChunkShape[0]
	}
	if address == undefined {
		return undefined
	}
	return address + int64(row*d.RowBytes())
}

// chunksHoldRows reports whether each chunk is made of whole rows.
func (d *Dataset) chunksHoldRows() bool { return slices.Equal(d.ChunkShape[1:], d.Shape[1:]) }

// ChunksOf returns the chunks that n rows from first touch.
func (d *Dataset) ChunksOf(first, n int) []Chunk {
	if len(d.Chunks) == 0 || n == 0 {
		return nil
	}
	across := product(d.grid(d.Shape)[1:])
	find := func(slab int) int {
		i, _ := slices.BinarySearchFunc(d.Chunks, slab*across, func(c Chunk, index int) int { return cmp.Compare(c.Index, index) })
		return i
	}
	return d.Chunks[find(first/d.ChunkShape[0]):find(ceilDiv(first+n, d.ChunkShape[0]))]
}

// stored returns the elements of some rows, in the file's own form.
func (p *parser) stored(d *Dataset, first, n int) []byte {
	if d.Refusal != "" {
		p.fail("%s", d.Refusal)
		return nil
	}
	size, err := dataset.ArrayBytes(d.RowBytes(), []int{n})
	if err != nil {
		p.fail("%d of its rows are over the limit of 4 GiB", n)
		return nil
	}
	start, chunks := first*d.RowBytes(), d.ChunksOf(first, n)
	switch {
	case len(d.Compact) > 0:
		return slices.Clone(d.Compact[start : start+size])
	case len(chunks) == 1 && d.chunksHoldRows() && n == d.ChunkShape[0] && first%n == 0:
		return p.unfiltered(d, chunks[0], p.read(chunks[0].Address, chunks[0].Size))
	}
	data := make([]byte, size)
	if d.Address != undefined {
		p.readInto(data, d.Address+int64(start))
		return data
	}
	for at := 0; at < size && len(d.Fill) > 0; {
		at += copy(data[at:], d.Fill)
	}
	p.assemble(d, chunks, data, first, n)
	return data
}

// assemble copies what some chunks hold of n rows from first into data.
func (p *parser) assemble(d *Dataset, chunks []Chunk, data []byte, first, n int) {
	if len(chunks) == 0 {
		return
	}
	workers := min(max(len(chunks)*d.chunkBytes()/parallelBytes, 1), slots.Cores)
	var shares []*parser
	var work sync.WaitGroup
	for share := range slices.Chunk(chunks, ceilDiv(len(chunks), workers)) {
		own := p.parser(p.r)
		shares = append(shares, own)
		work.Go(func() {
			defer dataset.CatchPanic(&own.err)
			own.readChunks(share, func(chunk Chunk, stored []byte) {
				if elements := own.unfiltered(d, chunk, stored); own.err == nil {
					d.place(data, first, n, chunk, elements)
				}
			})
		})
	}
	work.Wait()
	for _, own := range shares {
		p.err = cmp.Or(p.err, own.err)
	}
}

// readChunks visits chunks with their stored bytes. Neighbours come in one read, which in a bucket is one request.
func (p *parser) readChunks(chunks []Chunk, visit func(Chunk, []byte)) {
	const maxGap, maxRead = 8 << 10, 4 << 20
	chunks = slices.SortedFunc(slices.Values(chunks), func(a, b Chunk) int { return cmp.Compare(a.Address, b.Address) })
	for len(chunks) > 0 && p.err == nil {
		start, end, n := chunks[0].Address, chunks[0].Address+chunks[0].Size, 1
		for ; n < len(chunks) && chunks[n].Address <= end+maxGap && end-start < maxRead; n++ {
			end = max(end, chunks[n].Address+chunks[n].Size)
		}
		data := p.read(start, end-start)
		for _, chunk := range chunks[:n] {
			if p.err == nil {
				visit(chunk, data[chunk.Address-start:][:chunk.Size])
			}
		}
		chunks = chunks[n:]
	}
}

func (p *parser) unfiltered(d *Dataset, chunk Chunk, stored []byte) []byte {
	elements, err := d.unfilter(chunk, stored)
	if err != nil {
		p.fail("the chunk at byte %d is damaged: %v; copy the file again", p.Base+chunk.Address, err)
	}
	return elements
}
