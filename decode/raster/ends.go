package raster

import (
	"bytes"
	"errors"
	"io"
)

// The bytes with which each format starts and ends.
const (
	jpegStart, jpegEnd = "\xff\xd8", "\xff\xd9"
	pngStart, pngEnd   = "\x89PNG\r\n\x1a\n", "IEND\xae\x42\x60\x82"
)

// CheckEnd refuses an empty file, and a JPEG or a PNG that lacks its end. It reads backwards from
// there, since cameras put padding or a whole video after the picture.
func CheckEnd(r io.ReaderAt, size int64) error {
	const step = 4 << 10
	head, err := readAt(r, 0, min(size, int64(len(pngStart))))
	var end string
	switch {
	case err != nil:
		return err
	case bytes.HasPrefix(head, []byte(jpegStart)):
		end = jpegEnd
	case string(head) == pngStart:
		end = pngEnd
	case len(head) == len(pngStart):
		return nil
	}
	for to := size; to > 0 && end != ""; to -= step {
		from := max(to-step-int64(len(end)), 0)
		if block, err := readAt(r, from, to-from); err != nil || bytes.Contains(block, []byte(end)) {
			return err
		}
	}
	return errors.New("it is truncated; copy it again")
}

// DepthFormat returns "png16" for a PNG of 16-bit grey, "png32" for one of 8-bit RGBA, and "" for any
// other file, or one that is truncated.
func DepthFormat(r io.ReaderAt, size int64) string {
	head, err := readAt(r, 0, pngTypeAt+1)
	if err != nil || !bytes.HasPrefix(head, []byte(pngStart)) || CheckEnd(r, size) != nil {
		return ""
	}
	return map[[2]byte]string{{16, grey}: "png16", {8, rgba}: "png32"}[[2]byte{head[pngDepthAt], head[pngTypeAt]}]
}

func readAt(r io.ReaderAt, offset, length int64) ([]byte, error) {
	data := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(r, offset, length), data)
	return data, err
}
