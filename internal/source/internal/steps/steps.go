// Package steps turns named arrays with a row for each step, as robot data is stored, into an episode: it tells
// cameras from depth and from lowdim values, and names them. It knows no file format.
package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"framefs/internal/dataset"
	"framefs/internal/source/format"
)

// MaxSteps bounds the length of an episode.
const MaxSteps = 1 << 24

// A Column is one array of an episode.
type Column struct {
	Path  string // within the episode, with slashes: "obs/joints"
	ID    string // equal for two Columns only if their values are
	Rows  int
	DType dataset.DType
	Shape []int // of one row
	// Source is the file that says who may read it, if that is not Options.Source.
	Source string

	Row func(ctx context.Context, row int) (dataset.Array, error)
	// File is set too if each row is a string of bytes, which may be a JPEG or a PNG.
	File func(ctx context.Context, row int) (dataset.File, error)
	// Refusal is set if no row can be read.
	Refusal error

	// White is the value of white, if these are pictures of floats. By default it is 1, or 255 if the first
	// picture reaches 2.
	White float64
	// Unit is the metres in one unit, if this is depth. By default integers are millimetres, and floats metres.
	Unit float64
}

// Name is the path with dots, as a lowdim value is named.
func (c Column) Name() string { return strings.ReplaceAll(c.Path, "/", ".") }

func (c Column) source(opts Options) dataset.TrackSource {
	return dataset.AllIn(cmp.Or(c.Source, opts.Source))
}

// Options says how to read Columns.
type Options struct {
	Name   string // where they are, for messages
	Source string // the file or folder that holds them
	BGR    bool   // JPEGs and PNGs of colour have red and blue swapped

	// Cameras are those that the format has made itself, such as of videos. They come first.
	Cameras []dataset.Camera
}

// Episode returns the cameras that columns make, and the columns that are no part of them because they do not
// have a row a step. The number of steps is the commonest length of the pictures or, with none, of all columns.
//
// A camera that cannot be read fails the episode. Any other column that cannot is one of its Faults.
func Episode(ctx context.Context, columns []Column, opts Options) (_ *dataset.Episode, rest []Column, _ error) {
	episode := new(dataset.Episode)
	var images []image
	var others []Column
	for _, c := range columns {
		img, isImage, err := imageOf(ctx, c)
		switch {
		case dataset.IsTransient(err) || err != nil && isImage && !img.isDepth:
			return nil, nil, err
		case err != nil:
			episode.Faults = append(episode.Faults, err)
		case isImage:
			images = append(images, img)
		default:
			others = append(others, c)
		}
	}

	var lengths []int
	for _, img := range images {
		lengths = append(lengths, img.Rows)
	}
	for _, camera := range opts.Cameras {
		lengths = append(lengths, camera.RGB.Frames)
	}
	if lengths == nil {
		lengths = Lengths(others)
	}
	steps, _ := Commonest(lengths)
	if steps == 0 {
		return nil, nil, dataset.BadDataf("%s has no steps that can be read%s", opts.Name, because(episode.Faults))
	} else if longest := slices.Max(lengths); longest > MaxSteps {
		return nil, nil, dataset.BadDataf("%s has %d steps, over the limit of %d; cut it into episodes", opts.Name, longest, MaxSteps)
	}
	var err error
	if episode.Cameras, err = cameras(ctx, images, opts); err != nil {
		return nil, nil, err
	}

	var values []Column
	for _, c := range others {
		if c.Rows == steps {
			values = append(values, c)
			continue
		}
		rest = append(rest, c)
		if c.Rows > 1 && (c.Rows == steps-1 || c.Rows == steps+1) {
			episode.Faults = append(episode.Faults, dataset.Caution(fmt.Errorf(
				"%s: %s has %d rows for %d steps, so it is not in lowdim", opts.Name, c.Path, c.Rows, steps)))
		}
	}
	if episode.Cameras == nil { // lowdim belongs to a camera
		episode.Cameras = []dataset.Camera{{Name: format.CameraName(0)}}
	}
	for i := range episode.Cameras {
		episode.Cameras[i].Lowdim = lowdim(values, steps, episode.Cameras[i].Name, opts)
	}
	return episode, rest, nil
}

func because(faults []error) string {
	if len(faults) == 0 {
		return "; record it again or leave it out"
	}
	return ": " + faults[0].Error()
}

// Lengths returns the number of rows of each column. Those with a single row describe the whole episode, and count
// only if none has more.
func Lengths(columns []Column) (lengths []int) {
	hasSeveral := slices.ContainsFunc(columns, func(c Column) bool { return c.Rows > 1 })
	for _, c := range columns {
		if c.Rows > 1 || c.Rows == 1 && !hasSeveral {
			lengths = append(lengths, c.Rows)
		}
	}
	return lengths
}

// Commonest returns the length that occurs most, and how often. The larger wins a tie.
func Commonest(lengths []int) (length, count int) {
	counts := map[int]int{}
	for _, n := range lengths {
		if counts[n]++; counts[n] > count || counts[n] == count && n > length {
			length, count = n, counts[n]
		}
	}
	return length, count
}

// lowdim is the columns, and then timestep and camera, unless a column has that name.
func lowdim(columns []Column, steps int, camera string, opts Options) *dataset.Lowdim {
	ids, names := make([]string, len(columns)), make([]string, len(columns))
	sources := []dataset.TrackSource{dataset.AllIn(opts.Source)}
	for i, c := range columns {
		ids[i], names[i], sources = c.ID, c.Name(), append(sources, c.source(opts))
	}
	return &dataset.Lowdim{
		ID: dataset.ID("steps", ids, names, steps, camera), Frames: steps, Sources: sources, Shared: true,
		Frame: func(ctx context.Context, step int) ([]dataset.Field, error) {
			fields := make([]dataset.Field, 0, len(columns)+2)
			add := func(name string, value dataset.Array) {
				if _, taken := dataset.FindField(fields, name); !taken {
					fields = append(fields, dataset.Field{Name: name, Value: value})
				}
			}
			for i, c := range columns {
				value, err := c.Row(ctx, step)
				if err != nil {
					return nil, err
				}
				add(names[i], Plain(value))
			}
			add("timestep", dataset.ScalarOf(int64(step)))
			add("camera", dataset.StringOf(camera))
			return fields, nil
		},
	}
}

// Plain returns an Object array as one that numpy loads without pickle, where there is one: strings become a
// unicode array, and a single array stands for itself.
func Plain(a dataset.Array) dataset.Array {
	if a.DType != dataset.Object {
		return a
	}
	if len(a.Shape) == 0 {
		return dataset.AsArray(a.Objects[0])
	}
	texts := make([]string, len(a.Objects))
	for i, object := range a.Objects {
		var isText bool
		if texts[i], isText = object.(string); !isText {
			return a
		}
	}
	return dataset.StringsOf(texts, a.Shape...)
}
