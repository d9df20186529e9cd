package decode

import (
	"cmp"
	"slices"

	"framefs/decode/bitstream"
	"framefs/internal/av"
)

// spread returns the packets whose pictures cannot be trusted: those that failed, and those that follow
// a harmful one up to the next start. Harm done to a start's leading pictures stays among them.
func (t *Table) spread(failed, harmful []bool) []bool {
	spoiled := make([]bool, len(t.Packets))
	trailing, leading := false, false
	for i, p := range t.Packets {
		if t.startAt(i) == i {
			trailing, leading = false, trailing
		}
		if p.Leading {
			leading = leading || harmful[i]
		} else {
			trailing = trailing || harmful[i]
		}
		spoiled[i] = failed[i] || trailing || p.Leading && leading
	}
	return spoiled
}

// account makes the frames: the pictures that came out, marked if they are spoiled, and a place for each
// that is lost. promised, if not nil, are the frames that the container was found to have.
func (c *census) account(promised []Frame) {
	c.suspect()
	begin := c.beginning()
	clear(c.failed[:begin])
	shown := make([]bool, len(c.Packets))
	for _, f := range promised {
		shown[f.Packet] = true
		c.failed[f.Packet] = c.failed[f.Packet] || !c.gave[f.Packet]
	}
	harmful := make([]bool, len(c.Packets))
	for i := range harmful {
		harmful[i] = c.failed[i] && !c.facts[i].Disposable
	}
	var missing []int64
	if promised == nil {
		missing = c.lostTimes(harmful)
	}
	spoiled := c.spread(c.failed, harmful)

	var lost []int
	for i, p := range c.Packets {
		// The leading pictures of the first keyframe were never there to be lost.
		unborn := i < begin || p.Leading && c.startAt(i) <= begin
		if !c.gave[i] && (shown[i] || promised == nil && spoiled[i] && !unborn && !p.Hidden && c.expectsPicture(i)) {
			lost = append(lost, i)
		}
	}
	for n, f := range c.frames {
		c.frames[n].Damaged = spoiled[f.Packet]
	}
	c.restoreOrder()
	if c.cut && promised == nil && c.sortedTimes() == nil {
		// Without timestamps, nothing tells whether lost frames belong before those that came out last.
		for n := range c.frames {
			c.frames[n].Damaged = c.frames[n].Damaged || c.Params.Delay > 0 && c.fedAt[n] >= len(c.Packets)
		}
	}
	c.Frames = c.withLost(lost, missing)
	if promised != nil && len(c.Frames) != len(promised) {
		c.Frames = c.fitTo(promised)
	}
}

// suspect marks as failed the packets that the container shows to be incomplete, whether or not the
// decoder noticed.
func (c *census) suspect() {
	last := len(c.Packets) - 1
	for i, p := range c.Packets[:last] {
		next := c.Packets[i+1]
		if c.blank[i] && (c.facts[i+1].Broken || next.Size == 0 || next.Gap && c.Direct) {
			c.failed[i] = true
		}
		// A transport stream's counters also jump where recordings are joined, which is at a start. The
		// mark may come a packet early. Other decoders notice a missing piece by themselves.
		joined := slices.ContainsFunc(c.facts[i+1:min(i+4, last+1)], func(f bitstream.Facts) bool { return f.Start })
		if p.Gap && !c.Direct && !joined && c.Params.Codec == "hevc" {
			c.failed[i], c.failed[i+1] = true, true
		}
	}
	c.failed[last] = c.failed[last] || c.cut && c.format == transportFormat || c.Packets[last].Gap && c.Direct
	c.cut = c.cut || c.failed[last]
}

// expectsPicture reports whether a packet would have shown a picture, had all been well.
func (c *census) expectsPicture(packet int) bool {
	return c.facts[packet].Pictures != 0 || c.Packets[packet].Size == 0
}

// beginning returns the first packet that counts. A capture may begin with packets that need what it
// never had, and those are not damage.
func (c *census) beginning() int {
	for i, p := range c.Packets {
		if c.gave[i] || p.Key && (c.facts[i].Start || c.facts[i].Broken) || p.Size == 0 {
			return i
		}
	}
	return len(c.Packets)
}

// lostTimes returns the timestamps of the frames whose packets vanished, and marks as harmful the
// packets that follow them. A jump in time is a loss only next to a sign of damage; it is a join of two
// recordings if nothing failed and decoding starts afresh there.
func (c *census) lostTimes(harmful []bool) (lost []int64) {
	missing, step := c.missingTimes(), c.usualStep()
	// claim takes the missing timestamps about two packets, and reports whether there were any.
	claim := func(a, b Packet) bool {
		before, reach := len(lost), maxReorder*step
		missing = slices.DeleteFunc(missing, func(time int64) bool {
			near := time >= a.PTS-reach && time <= b.PTS+reach
			if near {
				lost = append(lost, time)
			}
			return near
		})
		return len(lost) > before
	}
	const near = 3
	for i := 1; i < len(c.Packets) && step > 0; i++ {
		p, before := c.Packets[i], c.Packets[i-1]
		from, to := max(i-near, 0), min(i+near, len(c.Packets))
		if c.Direct {
			if p.Gap && (claim(before, p) || len(lost) > 0) && !c.facts[i].Start {
				harmful[i] = true
			}
		} else if c.jumps(i, step) && (c.torn[i] || slices.Contains(c.failed[from:to], true)) && (claim(before, p) || len(lost) > 0) {
			harmful[i-1] = true // the loss may have begun inside it
		}
	}
	if last := c.Packets[len(c.Packets)-1]; c.cut {
		claim(last, last)
	}
	slices.Sort(lost)
	return lost
}

// jumps reports whether time goes on by more than a frame from the packet before.
func (c *census) jumps(packet int, step int64) bool {
	now, before := c.Packets[packet].DTS, c.Packets[packet-1].DTS
	return step > 0 && now != av.NoTime && before != av.NoTime && now-before > step*3/2
}

// findTears looks for missing pieces of a transport stream where its time jumps.
func (c *census) findTears(in Input) error {
	c.torn = make([]bool, len(c.Packets))
	file, step := window{r: in}, c.usualStep()
	for i := 1; i < len(c.Packets) && c.format == transportFormat; i++ {
		if !c.jumps(i, step) {
			continue
		}
		const most, header = 16 << 20, 8
		from := c.Packets[i-1].Pos
		cells, err := file.at(from, int(min(max(c.Packets[i].Pos-from, 0)+header, most)), 0)
		if err != nil {
			return err
		}
		whole, counted := checkCells(cells)
		c.torn[i] = !whole || !counted && !c.facts[i].Start
	}
	return nil
}

// restoreOrder mends the order of the pictures about a spoiled one, whose garbled header can make the
// decoder hold intact pictures back. One that has no time to go by loses its claim to a number.
func (c *census) restoreOrder() {
	for n, f := range c.frames {
		own, at := c.Packets[f.Packet].PTS, n
		for ; !f.Damaged && at > 0 && c.frames[at-1].Damaged && c.frames[at-1].Packet > f.Packet; at-- {
			other := c.Packets[c.frames[at-1].Packet].PTS
			c.frames[n].Damaged = own == av.NoTime || other == av.NoTime
			if c.frames[n].Damaged || other < own {
				break
			}
		}
		if at < n {
			copy(c.frames[at+1:], c.frames[at:n])
			c.frames[at] = f
		}
	}
}

// withLost returns the pictures with a damaged frame for each lost packet and each missing timestamp,
// where its time puts it.
func (c *census) withLost(packets []int, times []int64) []Frame {
	type insertion struct {
		before int // a picture's index
		time   int64
		packet int32
	}
	timeOf := func(n int) int64 { return c.Packets[c.frames[n].Packet].PTS }
	var insertions []insertion
	for _, packet := range packets {
		// It would have come out no sooner than it was fed, and before any picture of the next GOP.
		n, _ := slices.BinarySearch(c.fedAt, packet)
		time, end := c.Packets[packet].PTS, c.startAfter(packet)
		for ; n < len(c.frames) && int(c.frames[n].Packet) < end; n++ {
			if time != av.NoTime && timeOf(n) != av.NoTime {
				if timeOf(n) > time {
					break
				}
			} else if f := &c.frames[n]; int(f.Packet) > packet && f.Damaged {
				break
			} else if c.Params.Delay > 0 && (f.Damaged || c.startAt(int(f.Packet)) == c.startAt(packet)) {
				f.Damaged = true // it may belong before the lost one or after it
			} else if int(f.Packet) > packet {
				break
			}
		}
		insertions = append(insertions, insertion{n, time, int32(packet)})
	}
	n := 0
	for _, time := range times {
		for n < len(c.frames) && timeOf(n) < time {
			n++
		}
		insertions = append(insertions, insertion{n, time, -1})
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Or(cmp.Compare(a.before, b.before), cmp.Compare(a.time, b.time)) })

	frames, done := make([]Frame, 0, len(c.frames)+len(insertions)), 0
	for _, in := range insertions {
		frames, done = append(frames, c.frames[done:in.before]...), in.before
		if in.packet < 0 { // it has no packet, so it borrows its neighbour's place in a GOP
			in.packet = c.frames[max(done-1, 0)].Packet
		}
		frames = append(frames, Frame{Packet: in.packet, Damaged: true})
	}
	return append(frames, c.frames[done:]...)
}

// fitTo gives each promised frame its packet's picture, for a stream that does not give one picture a
// packet after all.
func (c *census) fitTo(promised []Frame) []Frame {
	byPacket := map[int32]Frame{}
	for _, f := range c.Frames {
		_, twice := byPacket[f.Packet]
		f.Damaged = f.Damaged || twice
		byPacket[f.Packet] = f
	}
	frames := make([]Frame, len(promised))
	for n, f := range promised {
		frames[n] = byPacket[f.Packet]
	}
	return frames
}
