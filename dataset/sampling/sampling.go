// Package sampling is the arithmetic of the view flags: which frames of a track a view shows, and
// at what size.
//
// It does no I/O, and imports only dataset.
package sampling

// MaxSide is the most pixels that a picture may have on a side.
const MaxSide = 16384

// QwenMinPixels is the least area that the Qwen-VL sampler scales a frame to.
const QwenMinPixels = 128 * 28 * 28
