package replay

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"framefs/internal/dataset"
	"framefs/internal/source/format"
	"framefs/internal/source/internal/steps"
)

// A loader loads one episode.
type loader struct {
	*buffer
	number       int
	first, count int // of its rows

	columns    []steps.Column
	cameras    []dataset.Camera // those whose pictures only FFmpeg can decode
	metaFiles  []string         // the metadata file of each array in meta/
	faults     []error
	incomplete error
}

func (b *buffer) episode(ctx context.Context, number int) (*dataset.Episode, error) {
	l := &loader{buffer: b, number: number}
	if number > 0 {
		l.first = int(b.ends[number-1])
	}
	l.count = int(b.ends[number]) - l.first
	name := b.at.String() + "/" + format.EpisodeName(number)
	if l.count == 0 || l.count > steps.MaxSteps {
		return nil, dataset.BadDataf("%s has %d steps, and must have from 1 to %d; correct %s", name, l.count, steps.MaxSteps, endsKey)
	}
	data, err := b.arraysIn(ctx, "data")
	if err != nil {
		return nil, err
	}
	if err := l.addArrays(ctx, data); err != nil {
		return nil, err
	}
	rate, err := l.addVideos(ctx, data)
	if err != nil {
		return nil, err
	}
	episode, _, err := steps.Episode(ctx, l.columns, steps.Options{Name: name, Source: b.origin.Name, BGR: b.bgr, Cameras: l.cameras})
	if err != nil {
		return nil, err
	}
	metadata, err := l.metadata(ctx)
	if err == nil {
		err = metadata.Describe(episode, b.origin, "")
	}
	if rate != 0 {
		episode.Rate = rate
	}
	episode.Source, episode.Faults = b.at.String(), append(episode.Faults, l.faults...)
	episode.Incomplete, episode.DescribedBy = l.incomplete, l.metaFiles
	return episode, err
}

func (l *loader) addArrays(ctx context.Context, data []array) error {
	longest := 0
	for _, a := range data {
		longest = max(longest, a.length())
	}
	total := int(l.ends[len(l.ends)-1])
	if longest > total {
		// A recorder that is stopped has written the rows of an episode, but not yet its end.
		l.faults = append(l.faults, dataset.Caution(fmt.Errorf("%s goes on for %d rows after its last episode, and they are left out", l.at, longest-total)))
	}
	if longest > 0 && longest < l.first+l.count {
		return dataset.BadDataf("%s has %d rows, but episode %d ends at %d; copy the buffer again", l.name("data"), longest, l.number, l.first+l.count)
	}
	for _, a := range data {
		if a.fault == nil && a.length() < min(total, longest) {
			a.fault = dataset.BadDataf("%s has %d rows for %d steps, so they cannot be paired; write it again or remove it", l.name(a.key), a.length(), total)
		}
		if err := l.add(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

func (a array) length() int {
	if a.ZarrArray == nil || len(a.Shape) == 0 {
		return 0
	}
	return a.Shape[0]
}

// add makes a column or a camera of an array.
func (l *loader) add(ctx context.Context, a array) error {
	c := steps.Column{Path: strings.TrimPrefix(a.key, "data/"), Rows: l.count, Source: a.metadata.Name, Refusal: a.fault}
	if a.length() > 0 {
		c.DType, c.Shape = a.DType(), a.Shape[1:]
	}
	var r *rows
	if c.Refusal == nil {
		c.Refusal = a.Refusal()
	}
	if c.Refusal == nil {
		r, c.Refusal = l.rows(ctx, a, l.first, l.count)
	}
	if c.Refusal != nil {
		l.columns = append(l.columns, c)
		return nil
	}
	c.ID, c.Row = r.id(), r.row
	var err error
	switch ext := a.ImageExt(); {
	case ext == "jpg" || ext == "png":
		c.File = r.file
	case ext != "":
		return l.addStills(c, r, ext)
	case c.DType.Kind() == 'f' && steps.HoldsPictures(c):
		c.White, err = l.white(ctx, a)
	}
	l.columns = append(l.columns, c)
	return err
}

// addStills adds a camera whose chunks go to the workers as they are, as files of that extension.
func (l *loader) addStills(c steps.Column, r *rows, ext string) error {
	if !steps.HoldsPictures(c) || c.DType != dataset.Uint8 || len(c.Shape) == 3 && !slices.Contains([]int{1, 3, 4}, c.Shape[2]) {
		l.faults = append(l.faults, dataset.BadDataf("%s is left out: framefs reads only 8-bit pictures from %s chunks; write it again with blosc",
			l.name(r.key), ext))
		return nil
	}
	if err := dataset.CheckSides(c.Shape[1], c.Shape[0]); err != nil {
		return dataset.BadDataf("%s: %w", l.name(r.key), err)
	}
	l.cameras = append(l.cameras, dataset.Camera{Name: format.SafeName(c.Name()), RGB: &dataset.Pictures{
		ID: c.ID, Frames: c.Rows, Width: c.Shape[1], Height: c.Shape[0], Source: dataset.AllIn(c.Source),
		Still: func(ctx context.Context, row int) (dataset.File, error) {
			file, err := r.file(ctx, row)
			file.Name += "." + ext
			return file, err
		},
	}})
	return nil
}
