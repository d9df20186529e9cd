package decode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/asticode/go-astiav"

	"framefs/decode/bitstream"
	"framefs/internal/av"
)

var (
	// ErrDamaged reports a frame that the table marks as damaged.
	ErrDamaged = errors.New("it is lost or damaged, or depends on a frame that is; copy the video again, or leave the frame out")

	// ErrDoubt reports that decoding did not go as a table built from packets says: the stream is
	// damaged, or its container misleads. Recount settles it.
	ErrDoubt = errors.New("the stream does not decode as its packets say")

	// errBadStart reports that a run does not give the pictures of a decode from the beginning.
	errBadStart = errors.New("the decoder does not repeat its own pictures")
)

// A Reader gives the frames of one stream in any order, fastest in rising order. It is not safe for
// concurrent use.
type Reader struct {
	in      Input
	table   *Table
	packets packetSource
	inspect bitstream.Inspector
	frameOf []int32      // for each packet its first frame, or -1
	unsafe  map[int]bool // starts that proved not to be

	// Seeks counts the runs begun.
	Seeks int

	run     *run
	next    int                   // the packet to feed
	floor   int                   // the lowest frame that the run can still give
	expect  int                   // the frame due from the decoder
	highest int                   // the highest frame fed
	skipped map[int]bool          // frames whose packets were not fed
	awaited []int                 // packets fed whose frames are not out yet, rising
	ready   map[int]*astiav.Frame // by frame
}

// NewReader returns a Reader of the stream that the table describes.
func NewReader(in Input, t *Table) *Reader {
	r := &Reader{
		in: in, table: t, packets: newPacketSource(in, t), inspect: t.inspector(),
		frameOf: slices.Repeat([]int32{-1}, len(t.Packets)), unsafe: map[int]bool{},
	}
	for n, f := range slices.Backward(t.Frames) {
		if !f.Damaged {
			r.frameOf[f.Packet] = int32(n)
		}
	}
	if t.Setup != nil {
		r.inspect(t.Setup, false)
	}
	return r
}

// Close frees the Reader. Pictures that it has given stay valid.
func (r *Reader) Close() {
	r.stop()
	r.packets.close()
}

// Frame returns a picture, which the caller frees. then is the next frame that will be asked for, if
// that is known; no work is done for the frames between.
func (r *Reader) Frame(n, then int) (*astiav.Frame, error) {
	if n < 0 || n >= len(r.table.Frames) {
		return nil, fmt.Errorf("the stream has only %d frames", len(r.table.Frames))
	}
	if r.table.Frames[n].Damaged {
		return nil, ErrDamaged
	}
	for failures := 0; ; failures++ {
		start := r.table.StartOf(n)
		for start > 0 && r.unsafe[start] {
			start = r.table.startAt(start - 1)
		}
		const patience = 3
		if failures >= patience && r.table.Counted {
			start = 0
		}
		if r.run == nil || n < r.floor || r.skipped[n] || start < r.run.start || start > r.next {
			if err := r.begin(start, n); err != nil {
				return nil, err
			}
		}
		start = r.run.start
		f, err := r.advance(n, then)
		if err == nil {
			return f, nil
		}
		r.stop()
		if !errors.Is(err, errBadStart) || start == 0 {
			return nil, err
		}
		r.unsafe[start] = true
	}
}

// begin starts a run for frame n.
func (r *Reader) begin(start, n int) (err error) {
	r.stop()
	if r.run, err = newRun(r.in, r.table, start, nil); err != nil {
		return err
	}
	r.Seeks++
	for r.expect = n; r.expect > 0 && r.table.StartOf(r.expect-1) >= start; {
		r.expect--
	}
	r.next, r.floor, r.highest = start, r.expect, -1
	r.skipped, r.ready = map[int]bool{}, map[int]*astiav.Frame{}
	return nil
}

func (r *Reader) stop() {
	if r.run != nil {
		r.run.close()
	}
	for _, f := range r.ready {
		f.Free()
	}
	r.run, r.ready, r.awaited = nil, nil, nil
}

// advance decodes until frame n is out, and so is every picture that it may depend on: a decoder
// reports damage only as the damaged picture comes out, which can be after the pictures made from it.
func (r *Reader) advance(n, then int) (*astiav.Frame, error) {
	r.floor = n
	for m, f := range r.ready {
		if m < n {
			f.Free()
			delete(r.ready, m)
		}
	}
	wanted := func(m int) bool { return m == n || m > n && m >= then }
	for packet := int(r.table.Frames[n].Packet); r.ready[n] == nil || len(r.awaited) > 0 && r.awaited[0] < packet; {
		if r.ready[n] == nil && r.expect > n || r.next > len(r.table.Packets) {
			return nil, r.mismatch()
		}
		if err := r.step(wanted); err != nil {
			return nil, err
		}
	}
	f := r.ready[n]
	delete(r.ready, n)
	r.floor = n + 1
	return f, nil
}

// mismatch is the error for a run that strays from the table.
func (r *Reader) mismatch() error {
	if r.table.Counted {
		return errBadStart
	}
	return ErrDoubt
}

// step feeds or skips one packet, and takes what comes out.
func (r *Reader) step(wanted func(frame int) bool) error {
	t, packet := r.table, r.next
	r.next++
	if packet == len(t.Packets) || t.Packets[packet].Size == 0 && !t.Counted {
		r.next = len(t.Packets) + 1
		outputs, _ := r.run.drain()
		return r.take(outputs)
	}
	if t.Packets[packet].Size == 0 {
		return nil
	}
	data, err := r.packets.read(packet)
	if err != nil {
		return err
	}
	facts := r.inspect(data, t.Packets[packet].Key)
	if t.Counted {
		outputs, _ := r.run.feed(packet, data, facts.Setup != nil) // the sums decide
		return r.take(outputs)
	}
	if packet == r.run.start && !facts.Start && !facts.Broken {
		return errBadStart
	}
	frame, orphan := int(r.frameOf[packet]), r.orphan(packet)
	if facts.Broken || facts.Backward && !t.Reordered && frame >= 0 && len(t.Frames) == len(t.Packets) {
		return ErrDoubt
	}
	if bitstream.EndsBlank(data) && t.Direct && r.next < len(t.Packets) && !t.Params.IntraOnly() {
		data = slices.Clone(data)
		next, err := r.packets.read(r.next)
		if err != nil {
			return err
		}
		if len(next) > 0 && r.inspect(next, false).Broken {
			return ErrDoubt
		}
	}
	// Skipping only what the table has out of order leaves it every chance to prove itself wrong.
	placed := frame < r.highest || !bitstream.Reorders(t.Params.Codec)
	if facts.Disposable && packet > r.run.start && (orphan || placed && !wanted(frame)) {
		r.skipped[frame] = true
		if data = data[:facts.Needed]; len(data) == 0 {
			return nil
		}
	} else if frame >= 0 && !orphan {
		r.awaited, r.highest = append(r.awaited, packet), max(r.highest, frame)
	}
	outputs, failure := r.run.feed(packet, data, facts.Setup != nil)
	if err := r.take(outputs); err != nil || failure != nil && !orphan {
		return ErrDoubt
	}
	return nil
}

// orphan reports whether a packet refers to pictures from before the run's start.
func (r *Reader) orphan(packet int) bool {
	return packet < r.run.start || r.table.Packets[packet].Leading && r.table.startAt(packet) == r.run.start && (r.run.start > 0 || !r.table.Counted)
}

// take checks pictures against the table, and keeps those that may yet be asked for.
func (r *Reader) take(outputs []output) (err error) {
	for _, o := range outputs {
		frame, ok := r.identify(o)
		if !ok {
			err = r.mismatch()
		}
		if frame >= r.floor {
			r.ready[frame] = o.Frame
		} else {
			o.Free()
		}
	}
	return err
}

// identify returns the frame that a picture is, or -1, and whether all is as the table says.
func (r *Reader) identify(o output) (frame int, ok bool) {
	t := r.table
	frame = int(r.frameOf[o.packet])
	if r.orphan(o.packet) {
		return -1, true
	}
	if t.Counted {
		if frame < 0 {
			return -1, true
		}
		// A packet may give several pictures.
		for n := max(frame, r.expect); n < min(frame+maxReorder, len(t.Frames)); n++ {
			if f := t.Frames[n]; int(f.Packet) == o.packet && !f.Damaged {
				if r.expect = n + 1; n >= r.floor && f.Sum == o.sum() {
					return n, true
				}
				break
			}
		}
		return -1, true
	}
	if av.Damaged(o.Frame) || frame < 0 {
		return -1, !av.Damaged(o.Frame)
	}
	for r.expect < frame && (r.skipped[r.expect] || t.Frames[r.expect].Damaged) {
		r.expect++
	}
	if frame != r.expect {
		return -1, false
	}
	r.expect++
	r.awaited = slices.DeleteFunc(r.awaited, func(packet int) bool { return packet == o.packet })
	return frame, true
}
