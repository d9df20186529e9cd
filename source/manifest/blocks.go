package manifest

import (
	"context"

	"framefs/dataset"
	"framefs/source/memo"
)

const (
	blockBytes = 64 << 10
	keptBlocks = 64
)

// blocks reads the rows of a file. Placing buckets reads them all in order, which would otherwise
// open the file once for each.
type blocks struct {
	file dataset.File
	kept *memo.Cache[int64, []byte]
}

func newBlocks(file dataset.File) blocks {
	return blocks{file, memo.New[int64](keptBlocks, func([]byte) int { return 1 })}
}

// read returns a stretch of the file, which must not be modified.
func (b blocks) read(ctx context.Context, offset, size int64) ([]byte, error) {
	start := offset - offset%blockBytes
	if offset+size > start+blockBytes {
		return b.file.Section(offset, size).ReadAll(ctx)
	}
	block, err := b.kept.Get(ctx, start, b.file.Section(start, min(blockBytes, b.file.Size-start)).ReadAll)
	if err != nil {
		return nil, err
	}
	return block[offset-start:][:size], nil
}
