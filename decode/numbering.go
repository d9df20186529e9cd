package decode

import (
	"cmp"
	"slices"

	"framefs/internal/av"
)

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
