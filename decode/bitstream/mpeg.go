package bitstream

import "bytes"

// inspectMPEG2 knows MPEG-1 and MPEG-2 video.
func inspectMPEG2(packet []byte, _ bool) Facts {
	const (
		picture, sequence, extension, group = 0x00, 0xb3, 0xb5, 0xb8
		pictureExtension, wholeFrame        = 8, 3
		intra, bidirectional                = 1, 3
	)
	var facts Facts
	hasSequence, fields := false, false
	for at, unit := range startCoded(packet) {
		if hasSequence && facts.Setup == nil && (unit[0] == group || unit[0] == picture) {
			facts.Setup = bytes.Clone(packet[:at])
		}
		switch {
		case unit[0] == sequence:
			hasSequence = true
		case unit[0] == picture && len(unit) > 2:
			kind := unit[2] >> 3 & 7
			facts.Pictures++
			facts.Start = facts.Start || facts.Pictures == 1 && hasSequence && kind == intra
			facts.Backward = facts.Backward || kind == bidirectional
		case unit[0] == extension && len(unit) > 3 && unit[1]>>4 == pictureExtension:
			fields = fields || unit[3]&3 != wholeFrame
		}
	}
	if facts.Pictures != 1 || fields {
		facts.Pictures = Unsure
	}
	return facts
}

// SmallestMPEG4 is the size below which an MPEG-4 packet may be a placeholder that shows nothing.
const SmallestMPEG4 = 20

// inspectMPEG4 knows MPEG-4 part 2.
func inspectMPEG4(packet []byte, _ bool) Facts {
	const (
		firstLayer, lastLayer, group, picture = 0x20, 0x2f, 0xb3, 0xb6
		intra, bidirectional                  = 0, 2
	)
	var facts Facts
	hasLayer := false
	for at, unit := range startCoded(packet) {
		hasLayer = hasLayer || unit[0] >= firstLayer && unit[0] <= lastLayer
		if hasLayer && facts.Setup == nil && (unit[0] == group || unit[0] == picture) {
			facts.Setup = bytes.Clone(packet[:at])
		}
		if unit[0] == picture && len(unit) > 1 {
			facts.Pictures++
			facts.Start = facts.Start || facts.Pictures == 1 && unit[1]>>6 == intra
			facts.Backward = facts.Backward || unit[1]>>6 == bidirectional
		}
	}
	if facts.Pictures != 1 || len(packet) < SmallestMPEG4 {
		facts.Pictures = Unsure
	}
	return facts
}
