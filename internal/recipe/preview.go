package recipe

import (
	"image"

	"framefs/internal/dataset"
)

// A Sheet is a contact sheet of an episode, as a JPEG.
type Sheet struct {
	Title, Facts, Footnote string
	Caption                Recipe

	Columns  []int    // rising: the index of each column's frame, within the selection of every row
	Headings []string // of the columns
	Rows     []SheetRow
	Quality  int
}

// A SheetRow is pictures or a label. With both, the label is drawn over the pictures.
type SheetRow struct {
	Title    string
	Size     image.Point // of the track in the view
	Pictures *FrameSelection
	Label    *LabelSelection
}

func (s Sheet) Key() string {
	parts := []any{"sheet", s.Title, s.Facts, s.Footnote, s.Caption.Key(), s.Columns, s.Headings, s.Quality}
	for _, row := range s.Rows {
		if parts = append(parts, row.Title, row.Size); row.Pictures != nil {
			parts = append(parts, row.Pictures.id())
		}
		if row.Label != nil {
			parts = append(parts, row.Label.id(), row.Label.Frames)
		}
	}
	return dataset.ID(parts...)
}

func (s Sheet) Sources(yield func(string) bool) {
	each := untilStopped(yield)
	s.Caption.Sources(each)
	for _, row := range s.Rows {
		if p := row.Pictures; p != nil {
			picturesSources(p.Pictures, picked(p.Frames, s.Columns, p.Has), each)
		}
		if l := row.Label; l != nil {
			trackSources(l.Label.Sources, picked(l.Frames, s.Columns, l.Has), each)
		}
	}
}

// A ColouredLabel is one frame of a label as a PNG, in the colours that it has on a Sheet.
type ColouredLabel struct {
	LabelSelection
	Index   int   // within the selection
	Columns []int // of the Sheet, whose frames set the scale of colours
	Size    image.Point
}

// ScaleKey is equal for frames that have one scale of colours.
func (c ColouredLabel) ScaleKey() string {
	return dataset.ID("scale", c.id(), picked(c.Frames, c.Columns, c.Has))
}

func (c ColouredLabel) Key() string {
	return dataset.ID("coloured", c.ScaleKey(), c.Frames.At(c.Index), c.Size)
}

func (c ColouredLabel) Sources(yield func(string) bool) {
	trackSources(c.Label.Sources, picked(c.Frames, append([]int{c.Index}, c.Columns...), c.Has), yield)
}

// Has reports whether there is an i-th frame, and the camera took a picture for it.
func (s FrameSelection) Has(i int) bool {
	return i < s.Frames.Len() && hasPicture(s.Pictures, s.Frames.At(i))
}

// Has reports whether there is an i-th frame, and the label has values for it.
func (s LabelSelection) Has(i int) bool {
	return i < s.Frames.Len() && s.Label.Has(s.Frames.At(i)) && (s.Label.Video == nil || hasPicture(s.Label.Video, s.Frames.At(i)))
}

func hasPicture(p *dataset.Pictures, frame int) bool {
	if p.Video == nil {
		return p.Has(frame)
	}
	_, err := p.Video.At(frame)
	return err == nil && p.Has(frame)
}

// picked returns the frames at those of some indexes that a selection has.
func picked(frames dataset.Selection, indexes []int, has func(i int) bool) (some dataset.Selection) {
	for _, i := range indexes {
		if has(i) {
			some.List = append(some.List, frames.At(i))
		}
	}
	return some
}
