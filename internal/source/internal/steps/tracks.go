package steps

import (
	"cmp"
	"context"
	"slices"

	"framefs/decode/raster"
	"framefs/internal/dataset"
	"framefs/internal/source/internal/track"
)

func (img image) addPictures(ctx context.Context, camera *dataset.Camera, opts Options) (err error) {
	swaps := opts.BGR && img.ext != ""
	camera.RGB = &dataset.Pictures{
		ID: dataset.ID("step pictures", img.ID, swaps, img.White), Frames: img.Rows, Width: img.width, Height: img.height,
		Source: img.source(opts),
	}
	if img.ext == "" {
		camera.RGB.Array, err = img.pixels(ctx)
		return err
	}
	camera.RGB.Still, camera.RGB.BGR = img.still, swaps
	if swaps {
		return nil
	}
	stills := &stills{image: img}
	if err := track.PassStills(ctx, camera, stills.file); err != nil {
		return err
	}
	if stored, ok := camera.Stored[track.RGB]; ok {
		stored.Turned = stills.turned
		camera.Stored[track.RGB] = stored
	}
	return nil
}

// decodeDepth returns the samples of a row that is a file.
func (img image) decodeDepth(ctx context.Context, row int) (dataset.Array, error) {
	file, err := img.still(ctx, row)
	if err == nil {
		_, err = img.check(ctx, file)
	}
	if err != nil {
		return dataset.Array{}, err
	}
	data, err := file.ReadAll(ctx)
	if err != nil {
		return dataset.Array{}, err
	}
	a, err := raster.Image(data, dataset.Depth)
	if err != nil {
		return a, dataset.BadDataf("%s: %w", file.Name, err)
	}
	return a, nil
}

// pixels returns what reads rows of pixels as uint8 RGB.
func (img image) pixels(ctx context.Context) (func(context.Context, int) (dataset.Array, error), error) {
	const byteWhite = 255
	white := cmp.Or(img.White, 1)
	if img.DType.Kind() == 'f' && img.White == 0 && img.Rows > 0 {
		first, err := img.Row(ctx, 0)
		if err != nil {
			return nil, err
		}
		// Scaling a picture may take it a little beyond its white.
		if slices.ContainsFunc(dataset.Values[float32](first), func(v float32) bool { return v >= 2 }) {
			white = byteWhite
		}
	}
	return func(ctx context.Context, row int) (dataset.Array, error) {
		a, err := img.Row(ctx, row)
		if err != nil {
			return a, err
		}
		if a.DType.Kind() == 'f' && white != 1 {
			a = dataset.ArrayOf(scaled(dataset.Values[float64](a), 1/white), a.Shape...)
		}
		a, err = track.ToRGB(a)
		return a, dataset.BadData(err)
	}, nil
}

func scaled(values []float64, factor float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = v * factor
	}
	return out
}

func (img image) depth(opts Options) dataset.Label {
	const millimetre = 0.001
	read := img.Row
	if img.ext != "" {
		read = img.decodeDepth
	}
	return dataset.Label{
		Name: string(dataset.Depth), ID: dataset.ID("step depth", img.ID, img.Unit), Frames: img.Rows,
		Width: img.width, Height: img.height, Sources: []dataset.TrackSource{img.source(opts)},
		Frame: func(ctx context.Context, row int) (d dataset.Dense, err error) {
			a, err := read(ctx, row)
			switch {
			case err != nil:
				return d, err
			case a.Len() != img.width*img.height:
				return d, dataset.BadDataf("%s: row %d of %s is a %s, but depth has one channel", opts.Name, row, img.Path, a)
			case a.DType.Kind() != 'f':
				d.Coding = &dataset.Coding{Bits: 16, Scale: cmp.Or(img.Unit, millimetre)}
			case img.Unit != 0:
				a = dataset.ArrayOf(scaled(dataset.Values[float64](a), img.Unit), a.Shape...)
			}
			d.Array = a.Reshape(1, img.height, img.width)
			return d, nil
		},
	}
}
