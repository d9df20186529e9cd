package blosc

// Unshuffle fills dst from src, which has the first byte of every item, then the second, and so on.
// Bytes beyond the last whole item stay where they are.
func Unshuffle(dst, src []byte, itemSize int) {
	items := len(src) / itemSize
	for b := 0; b < itemSize && items > 0; b++ {
		for i, v := range src[b*items : (b+1)*items] {
			dst[i*itemSize+b] = v
		}
	}
	copy(dst[items*itemSize:], src[items*itemSize:])
}

// unshuffleBits is Unshuffle for bits. A block whose items are not a multiple of 8 is not shuffled.
func unshuffleBits(dst, src []byte, itemSize int) {
	copy(dst, src)
	items := len(src) / itemSize
	if items%8 != 0 {
		return
	}
	clear(dst[:items*itemSize])
	for plane := range 8 * itemSize {
		for i, bits := range src[plane*items/8 : (plane+1)*items/8] {
			for at := 8*i*itemSize + plane/8; bits != 0; at, bits = at+itemSize, bits>>1 {
				dst[at] |= bits & 1 << (plane % 8)
			}
		}
	}
}
