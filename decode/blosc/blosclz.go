package blosc

// bloscLZ decompresses Blosc's own format: runs of literal bytes, and matches of earlier output.
func bloscLZ(dst, src []byte) (int, error) {
	const nearest = 8191 // the greatest distance that a short match can state
	in, out := 0, 0
	next := func() int {
		if in++; in > len(src) {
			return 0
		}
		return int(src[in-1])
	}
	for control := next() & 31; in <= len(src); control = next() {
		if control < 32 {
			n := control + 1
			if in+n > len(src) || out+n > len(dst) {
				return 0, errDamaged
			}
			out += copy(dst[out:], src[in:in+n])
			in += n
			continue
		}
		length := control>>5 + 2
		for more := control>>5 == 7; more; {
			n := next()
			length, more = length+n, n == 255
		}
		distance := control&31<<8 + next()
		if distance == nearest {
			distance += next()<<8 + next()
		}
		if distance++; in > len(src) || distance > out || out+length > len(dst) {
			return 0, errDamaged
		}
		for end := out + length; out < end; out++ {
			dst[out] = dst[out-distance]
		}
	}
	return out, nil
}
