package decode

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"framefs/decode/bitstream"
	"framefs/internal/av"
)

// A scan is what a container says of one video stream. It becomes a Table.
type scan struct {
	*Table
	stated av.Stream
	format string
	timed  bool // the container has timestamps
	fields bool // some packets hold fields
	cut    bool // the file ends early, and does not say how many packets are missing

	inspect bitstream.Inspector
	facts   []bitstream.Facts // one a packet; nil if the media was not read
	// setupVaries is set once parameter sets have changed. A start must then carry its own.
	setupVaries bool
}

// scanFile lists the packets of every video stream. Of an mp4 it reads the headers only.
func scanFile(in Input) ([]*scan, error) {
	headers, err := hollowOut(in)
	if err != nil {
		return nil, err
	}
	// A fragment whose header is spoiled fails the whole file, unless fragments are read one by one.
	for _, mode := range []av.Mode{av.Raw, av.Raw | av.Lazy} {
		if headers == nil {
			break
		}
		d, err := av.OpenDemuxer(headers, in.Extension, mode)
		if isReadError(err) {
			return nil, err
		}
		if err == nil {
			defer d.Close()
			return scanPackets(in, d, false)
		}
	}
	d, err := in.demux()
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return scanPackets(in, d, true)
}

func scanPackets(in Input, d *av.Demuxer, withMedia bool) ([]*scan, error) {
	for i := range d.Streams() {
		if !withMedia && !d.IsVideo(i) {
			d.Ignore(i)
		}
	}
	scans := map[int]*scan{}
	file := window{r: in}
	resynced := map[int]bool{}
	for {
		p, err := d.Next()
		if errors.Is(err, io.EOF) {
			for i, s := range scans {
				s.cut = withMedia && (p.Resync || resynced[i] || s.format == transportFormat && endsInsideCell(s.Packets[len(s.Packets)-1].Pos, in.Size))
			}
			break
		} else if err != nil {
			return nil, err
		}
		if p.Resync { // whichever stream's packet follows the damage, all have lost something
			for i := range scans {
				resynced[i] = true
			}
		}
		if !d.IsVideo(p.Stream) || len(p.Data) == 0 {
			continue
		}
		s := scans[p.Stream]
		if s == nil {
			s = newScan(d, p.Stream)
			scans[p.Stream] = s
			if err := av.CheckSize(s.Params.Width, s.Params.Height); err != nil {
				return nil, err
			}
		}
		s.add(p, resynced[p.Stream])
		delete(resynced, p.Stream)
		if withMedia {
			if err := s.addMedia(p, &file); err != nil {
				return nil, err
			}
		}
	}
	ordered := slices.SortedFunc(maps.Values(scans), func(a, b *scan) int { return cmp.Compare(a.Stream, b.Stream) })
	for _, s := range ordered {
		s.stated.Rate = d.Stream(s.Stream).Rate
		s.markLost(in.Size, d.Index(s.Stream))
	}
	return ordered, nil
}

func newScan(d *av.Demuxer, stream int) *scan {
	s := &scan{stated: d.Stream(stream), format: d.Format(), timed: d.HasTimes()}
	s.Table = &Table{Stream: stream, Params: s.stated.Params, Direct: true}
	s.inspect = s.inspector()
	return s
}

func (t *Table) inspector() bitstream.Inspector {
	return bitstream.For(t.Params.Codec, t.Params.Extradata, t.Params.IntraOnly())
}

func (s *scan) add(p av.Packet, resynced bool) {
	n := len(s.Packets)
	packet := Packet{
		Pos: p.Pos, Size: int32(len(p.Data)), PTS: p.PTS, DTS: p.DTS,
		Key: p.Key, Hidden: p.Discard, Gap: p.Corrupt || resynced,
	}
	if !s.timed {
		packet.PTS, packet.DTS = av.NoTime, av.NoTime
	}
	if p.Pos < 0 && n > 0 {
		packet.Pos = s.Packets[n-1].Pos
	}
	for _, side := range p.Side {
		s.Side = append(s.Side, Side{int32(n), av.SideData{Kind: side.Kind, Data: bytes.Clone(side.Data)}})
	}
	s.fields = s.fields || p.Field
	s.Packets = append(s.Packets, packet)
}

// addMedia notes what the bytes of the latest packet say, and where in the file they are.
func (s *scan) addMedia(p av.Packet, file *window) error {
	packet := &s.Packets[len(s.Packets)-1]
	packet.Sum = xxh3.Hash(p.Data)
	s.facts = append(s.facts, s.examine(len(s.Packets)-1, p.Data))
	if s.Direct = s.Direct && p.Pos >= 0; !s.Direct {
		return nil
	}
	const blockHeader = 64 // the most that a container puts between a packet's position and its bytes
	around, err := file.at(p.Pos, blockHeader+len(p.Data), readSpan)
	at := bytes.Index(around, p.Data)
	s.Direct = at >= 0
	packet.Pos += int64(max(at, 0))
	return err
}

// examine returns the facts of a packet. It must see the packets in order.
func (s *scan) examine(packet int, data []byte) bitstream.Facts {
	facts := s.inspect(data, s.Packets[packet].Key)
	switch {
	case packet == 0:
		s.Setup, s.X264Build = facts.Setup, bitstream.X264Build(data)
	case facts.Setup == nil:
		facts.Start = facts.Start && !s.setupVaries
	case !bytes.Equal(facts.Setup, s.Setup):
		s.setupVaries = true
	}
	facts.Setup = nil
	return facts
}

// markLost notes the packets that the container's index lists and the file does not hold.
func (s *scan) markLost(size int64, index []av.IndexEntry) {
	for i := range s.Packets {
		if p := &s.Packets[i]; s.Direct && p.Pos+int64(p.Size) > size {
			p.Size = 0
		}
	}
	if s.format != "avi" || !s.Direct {
		return
	}
	// The demuxer steps over a spoiled chunk without a word. An entry's position is that of its chunk's header.
	const chunkHeader = 8
	packets, facts := s.Packets, s.facts
	s.Packets, s.facts = nil, nil
	keep := func() {
		s.Packets, s.facts = append(s.Packets, packets[0]), append(s.facts, facts[0])
		packets, facts = packets[1:], facts[1:]
	}
	for _, entry := range index {
		for len(packets) > 0 && packets[0].Pos < entry.Pos {
			keep()
		}
		if entry.Size > 0 && (len(packets) == 0 || packets[0].Pos > entry.Pos+chunkHeader) {
			s.Packets = append(s.Packets, Packet{Pos: entry.Pos, PTS: av.NoTime, DTS: av.NoTime})
			s.facts = append(s.facts, bitstream.Facts{Pictures: bitstream.Unsure})
		}
	}
	for len(packets) > 0 {
		keep()
	}
}
