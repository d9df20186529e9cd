package bitstream

func inspectVP8(packet []byte, _ bool) Facts {
	if len(packet) < 3 {
		return Facts{Pictures: Unsure}
	}
	return Facts{Pictures: int(packet[0] >> 4 & 1), Start: packet[0]&1 == 0}
}

func inspectVP9(packet []byte, _ bool) Facts {
	frames, ok := vp9Frames(packet)
	facts := Facts{Broken: !ok}
	for i, frame := range frames {
		header := bits{data: frame}
		if header.read(2) != 2 {
			facts.Broken = true
		}
		if profile := header.read(2); profile == 3 {
			header.read(1)
		}
		if header.read(1) == 1 { // it shows an earlier, hidden frame
			facts.Pictures++
			continue
		}
		if key := header.read(1) == 0; key && i == 0 {
			facts.Start = !facts.Broken
		}
		facts.Pictures += header.read(1)
	}
	if facts.Pictures > 1 || facts.Broken {
		facts.Pictures = Unsure
	}
	return facts
}

// vp9Frames splits a packet by the superframe index at its end, if it has one.
func vp9Frames(packet []byte) (frames [][]byte, ok bool) {
	if len(packet) == 0 {
		return nil, false
	}
	marker := packet[len(packet)-1]
	count, width := int(marker&7)+1, int(marker>>3&3)+1
	index := len(packet) - 2 - count*width
	if marker&0xe0 != 0xc0 || index < 0 || packet[index] != marker {
		return [][]byte{packet}, true
	}
	sizes, data := packet[index+1:], packet[:index]
	for i := range count {
		size := 0
		for b := range width {
			size |= int(sizes[i*width+b]) << (8 * b)
		}
		if size > len(data) {
			return nil, false
		}
		frames, data = append(frames, data[:size]), data[size:]
	}
	return frames, true
}
