package encode

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/klauspost/compress/zlib"

	"framefs/internal/av"
)

// PNG appends to dst the PNG file of rows of 8-bit RGB. It uses one filter and a quick deflater, where
// image/png would try every filter on every row.
func PNG(dst []byte, rgb av.Plane) ([]byte, error) {
	const depth, trueColor, filterUp, level = 8, 2, 2, 2
	var pixels bytes.Buffer
	deflater, err := zlib.NewWriterLevel(&pixels, level)
	if err != nil {
		return nil, err
	}
	above, filtered := make([]byte, rgb.Width), make([]byte, 1+rgb.Width)
	filtered[0] = filterUp
	for y := range rgb.Height {
		row := rgb.Row(y)
		for x, sample := range row {
			filtered[1+x] = sample - above[x]
		}
		if _, err := deflater.Write(filtered); err != nil {
			return nil, err
		}
		above = row
	}
	if err := deflater.Close(); err != nil {
		return nil, err
	}
	header := binary.BigEndian.AppendUint32(nil, uint32(rgb.Width/3))
	header = binary.BigEndian.AppendUint32(header, uint32(rgb.Height))
	dst = append(dst, "\x89PNG\r\n\x1a\n"...)
	dst = appendChunk(dst, "IHDR", append(header, depth, trueColor, 0, 0, 0))
	dst = appendChunk(dst, "IDAT", pixels.Bytes())
	return appendChunk(dst, "IEND", nil), nil
}

func appendChunk(dst []byte, kind string, data []byte) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(data)))
	begin := len(dst)
	dst = append(append(dst, kind...), data...)
	return binary.BigEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst[begin:]))
}
