// Package blosc decompresses Blosc 1, the usual compressor of zarr v2, and the formats that it wraps.
package blosc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	headerBytes = 16

	flagShuffle    = 1
	flagRaw        = 2
	flagBitShuffle = 4
	flagUnsplit    = 16
)

var errDamaged = errors.New("its blosc data is damaged")

// decompressors return how much of dst they filled. The top three bits of the flags choose one.
var decompressors = map[byte]func(dst, src []byte) (int, error){
	0: bloscLZ,
	1: func(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) },
	3: inflate,
	4: Zstd,
}

// Decompress returns the contents of src, which may be at most limit bytes.
func Decompress(src []byte, limit int) ([]byte, error) {
	if len(src) < headerBytes {
		return nil, errDamaged
	}
	flags, itemSize := src[2], int(src[3])
	size, blockSize := uint32At(src, 4), uint32At(src, 8)
	switch {
	case size > limit || itemSize == 0 || uint32At(src, 12) > len(src):
		return nil, errDamaged
	case flags&flagRaw != 0 && len(src) >= headerBytes+size:
		return src[headerBytes:][:size], nil
	case flags&flagRaw != 0 || blockSize == 0:
		return nil, errDamaged
	case decompressors[flags>>5] == nil:
		return nil, fmt.Errorf("blosc's compressor number %d is not supported", flags>>5)
	}

	out, scratch := make([]byte, size), make([]byte, min(size, blockSize))
	for i := 0; i*blockSize < size; i++ {
		block := out[i*blockSize : min(size, (i+1)*blockSize)]
		streams := 1
		if flags&flagUnsplit == 0 && len(block) == blockSize && itemSize <= 16 && blockSize/itemSize >= 128 {
			streams = itemSize
		}
		shuffled := scratch[:len(block)]
		if err := readBlock(shuffled, src, uint32At(src, headerBytes+4*i), streams, flags>>5); err != nil {
			return nil, err
		}
		switch {
		case flags&flagShuffle != 0:
			Unshuffle(block, shuffled, itemSize)
		case flags&flagBitShuffle != 0:
			unshuffleBits(block, shuffled, itemSize)
		default:
			copy(block, shuffled)
		}
	}
	return out, nil
}

// uint32At reads a number that is too large to be valid if it lies outside of src.
func uint32At(src []byte, at int) int {
	if at+4 > len(src) {
		return 1 << 32
	}
	return int(binary.LittleEndian.Uint32(src[at:]))
}

func readBlock(block, src []byte, at, streams int, compressor byte) error {
	if len(block)%streams != 0 {
		return errDamaged
	}
	size := len(block) / streams
	for ; len(block) > 0; block = block[size:] {
		length := uint32At(src, at)
		if at += 4 + length; at > len(src) {
			return errDamaged
		}
		stream := src[at-length : at]
		if length == size {
			copy(block, stream)
		} else if n, err := decompressors[compressor](block[:size:size], stream); err != nil || n != size {
			return errDamaged
		}
	}
	return nil
}

func inflate(dst, src []byte) (int, error) {
	r, err := zlib.NewReader(bytes.NewReader(src))
	if err != nil {
		return 0, err
	}
	return io.ReadFull(r, dst)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// Zstd decompresses src into dst, and returns how many bytes that gave. It fails if they do not fit.
func Zstd(dst, src []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err := decoder.DecodeAll(src, dst[:0:len(dst)])
	return copy(dst, out), err
}
