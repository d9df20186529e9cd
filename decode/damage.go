package decode

import (
	"slices"

	"framefs/decode/bitstream"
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
		harmful[i] = c.failed[i] && (!c.facts[i].Disposable || c.facts[i].Needed > 0)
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
