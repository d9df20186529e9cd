package decode

import (
	"math"
	"slices"

	"framefs/internal/av"
)

// missingTimes returns the timestamps that a stream of constant rate skips.
func (s *scan) missingTimes() (missing []int64) {
	const longestLoss = 3000 // frames; a longer jump is another recording
	times := s.sortedTimes()
	step := medianStep(times)
	jumps, regular, span := 0, 0, int64(0)
	for i := 1; i < len(times); i++ {
		if d := times[i] - times[i-1]; d > step/2 && d <= step*3/2 {
			regular, span = regular+1, span+d
		}
	}
	for i := 1; i < len(times) && regular > 0; i++ {
		d := times[i] - times[i-1]
		// The mean step is finer than the clock's tick.
		slots := int64(math.Round(float64(d) * float64(regular) / float64(span)))
		if slots != 1 {
			jumps++
		}
		for k := int64(1); k < slots && slots <= longestLoss; k++ {
			missing = append(missing, times[i-1]+d*k/slots)
		}
	}
	if jumps > 2+len(times)/5 {
		return nil
	}
	return missing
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

// findTears looks for missing pieces of the file where its time jumps. The demuxer's word is taken,
// except of a transport stream.
func (c *census) findTears(in Input) error {
	c.torn = make([]bool, len(c.Packets))
	file, step := window{r: in}, c.usualStep()
	for i := 1; i < len(c.Packets); i++ {
		if !c.jumps(i, step) {
			continue
		}
		if c.format != transportFormat {
			c.torn[i] = c.Packets[i].Gap || c.Packets[i-1].Gap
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
