package blosc_test

import (
	"encoding/binary"
	"testing"

	"framefs/decode/blosc"
)

// What it decompresses to is compared with zarr-python in package arrays.
func FuzzDecompress(f *testing.F) {
	const limit = 1 << 16
	f.Fuzz(func(t *testing.T, data []byte) {
		out, err := blosc.Decompress(data, limit)
		if err == nil && (len(out) > limit || len(out) != int(binary.LittleEndian.Uint32(data[4:]))) {
			t.Errorf("got %d bytes, which is not what the header states", len(out))
		}
	})
}
