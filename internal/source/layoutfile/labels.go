package layoutfile

import (
	"context"
	"slices"

	"framefs/internal/dataset"
)

// addLabel gives a camera a label, unless an earlier rule has. One that cannot be read fails in its own files.
func (l *loader) addLabel(ctx context.Context, t located) error {
	camera := l.camera(t.camera)
	has := func(name string) bool {
		return slices.ContainsFunc(camera.Labels, func(label dataset.Label) bool { return label.Name == name })
	}
	if has(t.name) {
		return nil
	}
	labels, err := l.labels(ctx, t, camera)
	if dataset.IsTransient(err) {
		return err
	} else if err = dataset.Existing(err); err != nil {
		l.fault(err)
		fail := func(context.Context, int) (dataset.Dense, error) { return dataset.Dense{}, err }
		labels = []dataset.Label{{Name: t.name, ID: dataset.ID("broken", err.Error()), Frames: l.clock.items, Frame: fail}}
	}
	for _, label := range labels {
		if !has(label.Name) {
			camera.Labels = append(camera.Labels, label)
		}
	}
	return nil
}

// labels returns a rule's label, and any that its files hold besides, such as the mask of sparse flow.
func (l *loader) labels(ctx context.Context, t located, camera *dataset.Camera) ([]dataset.Label, error) {
	loaded, x, err := l.images(ctx, t)
	if err != nil {
		return nil, err
	}
	partners, err := l.partners(t, x)
	if err != nil {
		return nil, err
	}
	for i := range loaded.Labels {
		label := &loaded.Labels[i]
		label.ID, label.Frames, label.Absent = dataset.ID(l.layout.id, label.ID, partners), len(partners), absent(partners)
		label.Frame, label.Sources = follow(label.Frame, partners), slices.Clone(label.Sources)
		for j, source := range label.Sources {
			label.Sources[j] = followSource(source, partners)
		}
		if label.Video != nil {
			label.Video = new(followPictures(*label.Video, partners))
		}
		if kind := dataset.KindOf(label.Name); kind == dataset.Mask || kind == dataset.Semantic {
			wrap(label, keepWidth)
		}
		if t.turn != (dataset.Turn{}) {
			label.Width, label.Height = t.turn.Size(label.Width, label.Height)
			amend(label, func(_ context.Context, _ int, d dataset.Dense) (dataset.Dense, error) {
				d.Array = turnPlanes(d.Array, t.turn)
				return d, nil
			})
		}
	}
	if t.kind == kindDepth {
		err = l.toMetres(ctx, t, camera, &loaded.Labels[0])
	}
	return loaded.Labels, err
}

// keepWidth gives integers the bits that they are stored with. Otherwise each frame would be served in the least type
// that holds its values, and a mask of objects would be bool until the second appears.
func keepWidth(_ context.Context, _ int, d dataset.Dense) (dataset.Dense, error) {
	if kind := d.Array.DType.Kind(); (kind == 'i' || kind == 'u') && d.Coding == nil && d.Foreign == nil {
		d.Coding = &dataset.Coding{Bits: min(8*d.Array.DType.Size(), 32), Scale: 1}
	}
	return d, nil
}

// A frameChange alters a frame of a label. For a label in a video, the frame's number is not known.
type frameChange func(ctx context.Context, frame int, d dataset.Dense) (dataset.Dense, error)

// amend is wrap for a change that must know what the codes stand for.
func amend(label *dataset.Label, change frameChange) {
	wrap(label, func(ctx context.Context, frame int, d dataset.Dense) (dataset.Dense, error) {
		if d.Foreign != nil {
			return d, dataset.BadDataf("%s has another writer's encode_info, so the layout's options cannot apply; remove them", label.Name)
		}
		return change(ctx, frame, d)
	})
}

// wrap passes each frame of a label through change.
func wrap(label *dataset.Label, change frameChange) {
	apply := func(ctx context.Context, frame int, d dataset.Dense, err error) (dataset.Dense, error) {
		if err != nil {
			return d, err
		}
		return change(ctx, frame, d)
	}
	if read := label.Frame; read != nil {
		label.Frame = func(ctx context.Context, frame int) (dataset.Dense, error) {
			d, err := read(ctx, frame)
			return apply(ctx, frame, d, err)
		}
		return
	}
	fromPlane := label.FromPlane
	label.FromPlane = func(plane dataset.Array) (dataset.Dense, error) {
		d, err := fromPlane(plane)
		return apply(context.Background(), 0, d, err)
	}
}

func turnPlanes(a dataset.Array, turn dataset.Turn) dataset.Array {
	height, width := a.Shape[1], a.Shape[2]
	newWidth, newHeight := turn.Size(width, height)
	return resample(a, newWidth, newHeight, func(x, y int) (int, int) { return turn.From(x, y, width, height) })
}

// resample returns planes of a new size, each pixel of which is the one of a that from names, or 0 outside it.
func resample(a dataset.Array, width, height int, from func(x, y int) (int, int)) dataset.Array {
	out := dataset.Array{DType: a.DType, Shape: []int{a.Shape[0], height, width}}
	size, oldHeight, oldWidth := a.DType.Size(), a.Shape[1], a.Shape[2]
	out.Data = make([]byte, out.Len()*size)
	for c := range a.Shape[0] {
		plane, old := out.Row(c).Data, a.Row(c).Data
		for y := range height {
			for x := range width {
				if u, v := from(x, y); u >= 0 && u < oldWidth && v >= 0 && v < oldHeight {
					copy(plane[(y*width+x)*size:][:size], old[(v*oldWidth+u)*size:])
				}
			}
		}
	}
	return out
}
