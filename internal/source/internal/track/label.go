package track

import (
	"context"
	"image"

	"framefs/internal/dataset"
)

var millimetres = &dataset.Coding{Bits: 16, Scale: 0.001}

// label returns a track whose size is 0 by 0 if none of its first frames can be read, or if they
// are packed.
func (b *builder) label(ctx context.Context, in input) (dataset.Label, error) {
	label := dataset.Label{Name: in.Name, ID: dataset.ID("label", in.id, in.Name, b.unified), Frames: in.frames, Sources: []dataset.TrackSource{in.source}}
	if in.files == nil && in.stack == nil {
		return b.labelInVideo(ctx, in, label)
	}
	read := func(ctx context.Context, i int) (dataset.Dense, error) {
		d, name, err := b.dense(ctx, in, i)
		if err == nil {
			d.Array = channelsFirst(d, in.Name, name, b.unified)
		}
		return d, err
	}
	if in.frames == 0 {
		return dataset.Label{}, dataset.BadDataf("%s has no frames", in.name)
	}
	if in.Sequence != nil {
		label.Absent = in.Sequence.excused()
	}
	label.Frame = func(ctx context.Context, i int) (dataset.Dense, error) {
		d, err := read(ctx, i)
		return withUnit(in.Name, d), err
	}
	size, err := b.size(ctx, label.ID, in, func(ctx context.Context, i int) (image.Point, error) {
		if in.stack != nil && len(in.stack.Shape) == 3 {
			return image.Pt(in.stack.Shape[2], in.stack.Shape[1]), nil
		}
		d, err := read(ctx, i)
		if err != nil || !isPlanar(d.Array) {
			return image.Point{}, err
		}
		return image.Pt(d.Array.Shape[2], d.Array.Shape[1]), nil
	})
	if dataset.IsTransient(err) {
		return label, err
	}
	b.fault(err)
	label.Width, label.Height = size.X, size.Y
	return label, dataset.BadData(dataset.CheckSides(size.X, size.Y))
}

// withUnit takes integer depth that states no unit for millimetres.
func withUnit(name string, d dataset.Dense) dataset.Dense {
	if kind := d.Array.DType.Kind(); dataset.KindOf(name) == dataset.Depth && (kind == 'i' || kind == 'u') && !isEncoded(d) {
		d.Coding = millimetres
	}
	return d
}

func isEncoded(d dataset.Dense) bool { return d.Coding != nil || d.Foreign != nil }

// channelsFirst returns the frame of a label, from the file of that name, as (C,H,W).
func channelsFirst(d dataset.Dense, label, name string, unified bool) dataset.Array {
	a := d.Array
	switch {
	case len(a.Shape) == 2:
		return a.Reshape(1, a.Shape[0], a.Shape[1])
	case !IsStack(name) && IsFrame(name): // an image, a .flo or a .pfm
		if dataset.KindOf(label) == dataset.Mask {
			return withoutColour(a).Transpose(2, 0, 1)
		}
	case unified || isEncoded(d) || hasChannelsFirst(label, a.Shape):
		return a
	}
	return a.Transpose(2, 0, 1)
}

// withoutColour returns the one channel of a mask that was saved as a grey RGB or opaque RGBA image,
// and any other (H,W,C) as it is.
func withoutColour(a dataset.Array) dataset.Array {
	channels := a.Shape[2]
	if a.DType != dataset.Uint8 || channels < 3 {
		return a
	}
	grey := make([]byte, len(a.Data)/channels)
	for i := range grey {
		p := a.Data[i*channels:][:channels]
		if p[0] != p[1] || p[0] != p[2] || channels == 4 && p[3] != 255 {
			return a
		}
		grey[i] = p[0]
	}
	return dataset.ArrayOf(grey, a.Shape[0], a.Shape[1], 1)
}

// labelInVideo completes a label that is held in the first plane of a video.
func (r *Reader) labelInVideo(ctx context.Context, in input, label dataset.Label) (dataset.Label, error) {
	if dataset.KindOf(in.Name) == dataset.Flow {
		return label, dataset.BadDataf("%s: a video holds pictures of flow, not its vectors; give them as .flo, .npy or KITTI .png files", in.name)
	}
	streams, err := r.env.Prober.Video(ctx, *in.file)
	if err != nil {
		return label, err
	}
	video := streams[0].Pictures(*in.file, 0)
	label.Video, label.Frames, label.Width, label.Height = video, video.Frames, video.Width, video.Height
	label.FromPlane = func(plane dataset.Array) (dataset.Dense, error) {
		return withUnit(in.Name, dataset.Dense{Array: plane.Reshape(1, plane.Shape[0], plane.Shape[1])}), nil
	}
	return label, nil
}
