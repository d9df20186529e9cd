// Package depthpng writes depth, in metres, as a PNG.
package depthpng

import (
	"encoding/binary"
	"image"
	"image/png"
	"io"
	"math"
)

var encoder = png.Encoder{CompressionLevel: png.BestSpeed}

// Millimetres writes 16-bit grey, rounded to nearest. What is too far is 65535, and what is negative or
// not a number is 0.
func Millimetres(w io.Writer, metres []float64, width, height int) error {
	img := image.NewGray16(image.Rect(0, 0, width, height))
	for i, m := range metres {
		if m > 0 {
			binary.BigEndian.PutUint16(img.Pix[2*i:], uint16(min(math.RoundToEven(m*1000), math.MaxUint16)))
		}
	}
	return encoder.Encode(w, img)
}

// Floats writes 8-bit RGBA whose B, G, R and A are the bytes of a little-endian float32.
func Floats(w io.Writer, metres []float64, width, height int) error {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i, m := range metres {
		pixel := img.Pix[4*i:]
		binary.LittleEndian.PutUint32(pixel, math.Float32bits(float32(m)))
		pixel[0], pixel[2] = pixel[2], pixel[0]
	}
	if img.Opaque() {
		return encoder.Encode(w, withAlpha{img})
	}
	return encoder.Encode(w, img)
}

// withAlpha keeps the encoder from dropping an alpha channel that is all 255.
type withAlpha struct{ image.Image }

func (withAlpha) Opaque() bool { return false }
