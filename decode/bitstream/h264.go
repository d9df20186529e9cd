package bitstream

import (
	"bytes"
	"regexp"
)

const (
	h264Slice = 1
	h264IDR   = 5
	h264SEI   = 6
	h264SPS   = 7
	h264PPS   = 8

	seiRecoveryPoint = 6
)

type h264 struct{ framing }

func newH264(extradata []byte) h264 {
	if len(extradata) > 4 && extradata[0] == 1 {
		return h264{framing(extradata[4]&3 + 1)}
	}
	return h264{}
}

func (h h264) inspect(packet []byte, _ bool) Facts {
	units, ok := h.split(packet)
	facts := Facts{Broken: !ok}
	idr, recovers, intra, referenced := false, false, true, false
	for _, unit := range units {
		switch kind := unit[0] & 0x1f; kind {
		case h264Slice, h264IDR:
			header := bits{data: unit[1:]}
			if header.golomb() == 0 { // the slice begins a picture
				facts.Pictures++
			}
			sliceType := header.golomb() % 5
			facts.Backward = facts.Backward || sliceType == 1
			facts.Broken = facts.Broken || hasHole(unit)
			// The second field of a keyframe may be predicted from the first.
			intra = intra && (sliceType == 2 || facts.Pictures > 1)
			idr = idr || kind == h264IDR
			referenced = referenced || unit[0]&0x60 != 0
		case h264SEI:
			recovers = recovers || recoversAtOnce(unit[1:])
		case h264SPS, h264PPS:
			facts.Setup = h.join(facts.Setup, unit)
		}
	}
	sound := facts.Pictures > 0 && !facts.Broken
	// A recovery point on a predicted picture is intra refresh, which gives garbage and no error.
	facts.Start = sound && (idr || recovers && intra)
	facts.Disposable = sound && !referenced && facts.Setup == nil
	if facts.Pictures != 1 {
		facts.Pictures = Unsure
	}
	return facts
}

// Head returns an H.264 packet up to that many bytes into its first slice. It returns nil for another
// codec, or if that would not save much.
func Head(codec string, extradata, packet []byte, size int) (head []byte) {
	if codec != "h264" {
		return nil
	}
	h := newH264(extradata)
	units, _ := h.split(packet)
	for _, unit := range units {
		switch kind := unit[0] & 0x1f; {
		case kind != h264Slice && kind != h264IDR:
			head = h.join(head, unit)
		case len(unit) > 4*size:
			return h.join(head, unit[:size])
		default:
			return nil
		}
	}
	return nil
}

// recoversAtOnce reports whether SEI messages hold a recovery point that takes no frames to recover.
func recoversAtOnce(sei []byte) bool {
	sei = bytes.ReplaceAll(sei, []byte{0, 0, 3}, []byte{0, 0})
	number := func() (n int) {
		for len(sei) > 0 {
			b := sei[0]
			sei = sei[1:]
			if n += int(b); b != 0xff {
				break
			}
		}
		return n
	}
	for len(sei) > 2 {
		kind, size := number(), number()
		if size > len(sei) {
			return false
		}
		if kind == seiRecoveryPoint {
			return (&bits{data: sei[:size]}).golomb() == 0
		}
		sei = sei[size:]
	}
	return false
}

var x264Banner = regexp.MustCompile(`x264 - core (\d{1,4})`)

// X264Build returns the version of x264 that a stream's first packet names, or "". Decoders must
// know it to match the faults of old versions, and no later packet repeats it.
func X264Build(packet []byte) string {
	if m := x264Banner.FindSubmatch(packet[:min(len(packet), 1024)]); m != nil {
		return string(m[1])
	}
	return ""
}
