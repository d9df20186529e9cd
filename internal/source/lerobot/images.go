package lerobot

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"framefs/decode/raster"
	"framefs/internal/dataset"
	"framefs/internal/source/internal/track"
)

// addImages gives the i-th camera the image files that the episode's rows hold.
func (l *loader) addImages(ctx context.Context, camera *dataset.Camera, i int) error {
	d, f, t := l.folder, l.info.cameras[i], l.table
	still := func(ctx context.Context, frame int) (dataset.File, error) { return d.image(ctx, f, t, frame) }
	id := dataset.ID("lerobot images", t.id, f.key)
	if f.isDepth() {
		label, err := d.depthImages(ctx, f, id, len(t.rows), still)
		label.Sources = []dataset.TrackSource{dataset.AllIn(t.source.Name)}
		camera.Labels = []dataset.Label{label}
		return err
	}
	first, err := still(ctx, 0)
	if err != nil {
		return err
	}
	streams, err := d.env.Prober.Video(ctx, first)
	if err != nil {
		return err
	}
	camera.RGB = &dataset.Pictures{
		ID: id, Frames: len(t.rows), Width: streams[0].Width, Height: streams[0].Height, Rate: d.info.fps, Still: still,
		Source: dataset.AllIn(t.source.Name),
	}
	return track.PassStills(ctx, camera, still)
}

// image returns the file in a frame's cell: its bytes, or else the file at its path.
func (d *folder) image(ctx context.Context, f *feature, t *table, frame int) (dataset.File, error) {
	row := int(t.rows[frame])
	column := t.file.Column(f.key)
	if column == nil {
		return dataset.File{}, dataset.BadDataf("%s lacks the column %q of info.json; download both again", t.source.Name, f.key)
	}
	blobs, paths := column.Member("bytes"), column.Member("path")
	if blobs == nil && paths == nil {
		blobs = column
	}
	if blobs != nil {
		if data, err := blobs.Bytes(ctx, row); err != nil {
			return dataset.File{}, err
		} else if len(data) > 0 {
			file, name := t.source.WithData(data), fmt.Sprintf("/%s/%d%s", f.key, row, extensionOf(data))
			file.Name, file.Rel = file.Name+name, file.Rel+name
			return file, nil
		}
	}
	if paths != nil {
		if name, err := paths.Bytes(ctx, row); err != nil {
			return dataset.File{}, err
		} else if len(name) > 0 {
			return d.file(path.Clean(strings.ReplaceAll(string(name), `\`, "/")))
		}
	}
	return dataset.File{}, dataset.BadDataf("%s: row %d has no image in %q", t.source.Name, row+1, f.key)
}

func extensionOf(image []byte) string {
	switch {
	case bytes.HasPrefix(image, []byte("\x89PNG")):
		return ".png"
	case bytes.HasPrefix(image, []byte("\xff\xd8")):
		return ".jpg"
	case raster.IsTIFF(image):
		return ".tiff"
	}
	return ""
}

// depthImages reads depth in the feature's depth_unit. Without one, integers are millimetres, and floats metres.
func (d *folder) depthImages(ctx context.Context, f *feature, id string, frames int, still func(context.Context, int) (dataset.File, error)) (dataset.Label, error) {
	unit := f.setting("depth_unit")
	if unit != nil && unit != "m" && unit != "mm" {
		return dataset.Label{}, dataset.BadDataf("%s: %s has the depth_unit %.20q; make it m or mm", d.info.file.Name, f.key, fmt.Sprint(unit))
	}
	read := func(ctx context.Context, frame int) (dataset.Dense, error) {
		file, err := still(ctx, frame)
		if err != nil {
			return dataset.Dense{}, err
		}
		dense, err := d.arrays.Frame(ctx, file, string(dataset.Depth))
		if err != nil {
			return dense, err
		}
		if len(dense.Array.Shape) != 2 {
			return dense, dataset.BadDataf("%s is a %s, but depth has one channel", file.Name, dense.Array)
		}
		dense.Array = dense.Array.Reshape(1, dense.Array.Shape[0], dense.Array.Shape[1])
		switch floats := dense.Array.DType.Kind() == 'f'; {
		case !floats && unit != "m":
			dense.Coding = &dataset.Coding{Bits: 16, Scale: 0.001}
		case !floats || unit == "mm":
			metres := slices.Clone(dataset.Values[float32](dense.Array))
			for i := 0; floats && i < len(metres); i++ {
				metres[i] /= 1000
			}
			dense.Array = dataset.ArrayOf(metres, dense.Array.Shape...)
		}
		return dense, nil
	}
	first, err := read(ctx, 0)
	if err != nil {
		return dataset.Label{}, err
	}
	return dataset.Label{
		Name: string(dataset.Depth), ID: id, Frames: frames, Width: first.Array.Shape[2], Height: first.Array.Shape[1], Frame: read,
	}, nil
}
