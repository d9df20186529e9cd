package decode

import (
	"bytes"
	"slices"
)

// An MPEG transport stream is cells of one of these sizes, each with a sync byte, the number of its
// stream and a counter. FFmpeg's demuxer steps over faults in them, and does not always say so.
var cellSizes = []int{188, 192, 204}

const (
	transportFormat = "mpegts"
	syncByte        = 0x47
)

// endsInsideCell reports whether a transport stream is cut off. packet is the position of any packet.
func endsInsideCell(packet, size int64) bool {
	return !slices.ContainsFunc(cellSizes, func(cell int) bool { return (size-packet)%int64(cell) == 0 })
}

// checkCells looks at the cells from the first of one packet to the first of the next. It reports whether
// they are all whole, and whether the counter of the packets' stream never skips.
func checkCells(data []byte) (whole, counted bool) {
	const prefix, header = 4, 4 // cells of 192 bytes begin with a time
	first := bytes.IndexByte(data[:min(len(data), prefix+1)], syncByte)
	if len(data) > prefix && data[prefix] == syncByte && len(data) > prefix+192 && data[prefix+192] == syncByte {
		first = prefix
	}
	if first < 0 || len(data) < first+header {
		return false, false
	}
	stream := func(cell []byte) int { return int(cell[1]&0x1f)<<8 | int(cell[2]) }
	for _, size := range cellSizes {
		last := data[first:]
		whole, counted = true, true
		for at := first + size; whole && at+header <= len(data); at += size {
			cell := data[at:]
			if whole = cell[0] == syncByte; stream(cell) == stream(last) {
				counted = counted && (cell[3]-last[3])&0xf <= 1
				last = cell
			}
		}
		if whole {
			return true, counted
		}
	}
	return false, false
}
