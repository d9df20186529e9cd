package raster

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"slices"
	"testing"
)

func TestCheckEnd(t *testing.T) {
	var asJPEG, asPNG bytes.Buffer
	img := image.NewGray(image.Rect(0, 0, 8, 8))
	if jpeg.Encode(&asJPEG, img, nil) != nil || png.Encode(&asPNG, img) != nil {
		t.Fatal("the picture cannot be encoded")
	}
	check := func(file []byte) error { return CheckEnd(bytes.NewReader(file), int64(len(file))) }
	for _, file := range [][]byte{asJPEG.Bytes(), asPNG.Bytes()} {
		for size := range len(file) {
			if check(file[:size]) == nil {
				t.Errorf("%d of %d bytes pass", size, len(file))
			}
		}
		for _, padding := range []int{0, 1, 4090, 4095, 4096, 4097, 10_000} {
			if err := check(slices.Concat(file, make([]byte, padding))); err != nil {
				t.Errorf("with %d bytes after the end: %v", padding, err)
			}
		}
	}
}
