package decode

import (
	"cmp"
	"slices"

	"framefs/decode/bitstream"
	"framefs/internal/av"
)

// maxReorder is the most pictures that any codec holds back.
const maxReorder = 16

// tabulate fills in the frames and the starts from the packets alone, and reports whether they can
// tell: each shows one picture or surely none, nothing is missing, and the order of display is plain.
func (s *scan) tabulate(in Input) (bool, error) {
	facts := s.facts
	if facts == nil {
		var err error
		if facts, err = s.sampleFacts(in); err != nil {
			return false, err
		}
	}
	backward := false
	for i, p := range s.Packets {
		f := facts[i]
		if f.Pictures == bitstream.Unsure || f.Broken || p.Gap {
			return false, nil
		}
		if i == 0 || f.Start {
			s.Starts = append(s.Starts, int32(i))
		}
		if f.Pictures == 1 && !p.Hidden {
			s.Frames = append(s.Frames, Frame{Packet: int32(i)})
		}
		backward = backward || f.Backward
	}
	if s.fields || s.cut || !facts[0].Start || s.Packets[0].Size == 0 || len(s.Frames) == 0 {
		return false, nil
	}
	// Only headers that were read, and that show reordering, can vouch for the order without timestamps.
	inOrder := !bitstream.Reorders(s.Params.Codec) || len(s.Starts) == len(s.Packets) ||
		s.Params.Codec != "h264" && s.Params.Codec != "hevc" && !backward
	if s.facts == nil || !inOrder {
		if !s.orderByTime() || backward && !s.Reordered || s.Reordered && !bitstream.Reorders(s.Params.Codec) {
			return false, nil
		}
	}
	if s.setupVaries && bitstream.DropsOnResize(s.Params.Codec, s.Reordered) {
		return false, nil
	}
	// A transport stream that lost whole packets may show it by nothing but a jump in time.
	return s.Direct || len(s.missingTimes()) == 0, nil
}

// orderByTime sorts the frames by their timestamps, and reports whether those make sense.
func (s *scan) orderByTime() bool {
	pts := func(f Frame) int64 { return s.Packets[f.Packet].PTS }
	stored := slices.Clone(s.Frames)
	slices.SortStableFunc(s.Frames, func(a, b Frame) int { return cmp.Compare(pts(a), pts(b)) })
	for n, f := range s.Frames {
		if pts(f) == av.NoTime || n > 0 && pts(f) == pts(s.Frames[n-1]) {
			return false
		}
		at, _ := slices.BinarySearchFunc(stored, f.Packet, func(f Frame, p int32) int { return cmp.Compare(f.Packet, p) })
		if at-n > maxReorder {
			return false
		}
		s.Reordered = s.Reordered || at != n
		s.Params.Delay = max(s.Params.Delay, at-n)
	}
	if !s.Reordered && !slices.ContainsFunc(s.Packets, func(p Packet) bool { return p.Hidden }) {
		return true
	}
	s.markLeading()
	for n, f := range s.Frames {
		// A picture shown before the first keyframe has lost what it refers to, and GOPs never interleave.
		if s.Packets[f.Packet].Leading && s.startAt(int(f.Packet)) == 0 || n > 0 && s.StartOf(n) < s.StartOf(n-1) {
			return false
		}
	}
	return true
}

func (s *scan) markLeading() {
	for i := range s.Packets {
		p := &s.Packets[i]
		p.Leading = p.PTS != av.NoTime && p.PTS < s.Packets[s.startAt(i)].PTS
	}
}

// sampleFacts gives the facts of a stream whose media was not read. It reads a few packets, and takes
// the container's word for the rest if those agree with it. A Reader checks each packet as it goes.
func (s *scan) sampleFacts(in Input) ([]bitstream.Facts, error) {
	facts := make([]bitstream.Facts, len(s.Packets))
	var keys []int
	rising := true
	for i, p := range s.Packets {
		facts[i] = bitstream.Facts{Pictures: 1, Start: p.Key}
		if s.Params.Codec == "mpeg4" && p.Size > 0 && p.Size < bitstream.SmallestMPEG4 {
			facts[i].Pictures = bitstream.Unsure
		}
		if p.Key && i > 0 && p.Size > 0 {
			keys = append(keys, i)
		}
		rising = rising && (i == 0 || p.PTS > s.Packets[i-1].PTS)
	}
	file := window{r: in}
	read := int64(0)
	look := func(i int) error {
		p := s.Packets[i]
		if p.Size == 0 {
			return nil
		}
		data, err := file.at(p.Pos, int(p.Size), 0)
		if f := s.examine(i, data); f.Broken && i > 0 {
			facts[i].Start = false // a Reader will find the damage, if it is ever read
		} else {
			facts[i] = f
		}
		read += int64(p.Size)
		return err
	}
	if err := look(0); err != nil {
		return nil, err
	}
	// Timestamps that only rise may ignore B-frames.
	const few, many = 4, 32
	for i := 1; rising && bitstream.Reorders(s.Params.Codec) && i < min(many, len(facts)) && (i < few || read < in.Size/200); i++ {
		if err := look(i); err != nil {
			return nil, err
		}
	}
	// Every keyframe needs a look if the second is no start, as with intra refresh, or if any may cost a picture.
	mayDrop := bitstream.DropsOnResize(s.Params.Codec, !rising)
	for n, i := range keys {
		if err := look(i); err != nil || n == 0 && facts[i].Start && !mayDrop {
			return facts, err
		}
	}
	return facts, nil
}

// markCutOff marks the frames of a truncated file that are past the cut, or may depend on what is.
func (s *scan) markCutOff() {
	lost := make([]bool, len(s.Packets))
	for i, p := range s.Packets {
		lost[i] = p.Size == 0
	}
	spoiled := s.spread(lost, lost)
	for n, f := range s.Frames {
		s.Frames[n].Damaged = spoiled[f.Packet]
	}
}
