package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"

	"framefs/cache"
	"framefs/encode/depthpng"
	"framefs/encode/lerobot"
	"framefs/internal/dataset"
	"framefs/internal/recipe"
	"framefs/internal/render/tracks"
	"framefs/internal/worker"
)

func (r *Renderer) openLeRobotData(ctx context.Context, x recipe.LeRobotData) (Content, error) {
	write := func(ctx context.Context, w io.Writer) error { return lerobot.WriteData(ctx, w, trackReader{r}, x) }
	if len(x.Dataset.Depth()) == 0 {
		return r.buffered(ctx, x.Key(), write)
	}
	return r.large(ctx, x.Key(), func(ctx context.Context, w *cache.TempFile) error { return write(ctx, w) })
}

// A statsWriter writes a file that holds the statistics of a dataset's cameras among others.
type statsWriter func(context.Context, io.Writer, lerobot.Reader, *recipe.LeRobot, []lerobot.Stats) error

func (r *Renderer) openLeRobotStats(ctx context.Context, key string, d *recipe.LeRobot, write statsWriter) (Content, error) {
	return r.large(ctx, key, func(ctx context.Context, w *cache.TempFile) error {
		cameras, err := r.cameraStats(ctx, d)
		if err != nil {
			return err
		}
		return write(ctx, w, trackReader{r}, d, cameras)
	})
}

// cameraStats keeps its result as a file of the caches, since two files need it.
func (r *Renderer) cameraStats(ctx context.Context, d *recipe.LeRobot) (stats []lerobot.Stats, _ error) {
	file, err := r.buffered(ctx, dataset.ID("lerobot cameras", d.ID), func(ctx context.Context, w io.Writer) error {
		stats, err := lerobot.CameraStats(ctx, trackReader{r}, d)
		if err != nil {
			return err
		}
		return json.NewEncoder(w).Encode(stats)
	})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	err = json.NewDecoder(io.NewSectionReader(file, 0, file.Size())).Decode(&stats)
	return stats, err
}

// A trackReader is a lerobot.Reader.
type trackReader struct{ *Renderer }

func (r trackReader) Threads() int { return r.threads }

// Lowdim holds one slot throughout, since the episodes of a dataset are read side by side.
func (r trackReader) Lowdim(ctx context.Context, s recipe.LowdimSelection, each func(int, []dataset.Field) error) error {
	return r.inSlot(ctx, func(ctx context.Context) error {
		for i := range s.Frames.Len() {
			fields, err := tracks.ReadLowdim(ctx, s, i)
			if err == nil {
				err = cmp.Or(each(i, fields), ctx.Err())
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Depth gives a frame that the label rightly lacks as zeros, which stand for no measurement.
func (r trackReader) Depth(ctx context.Context, s recipe.LabelSelection, i int) ([]byte, error) {
	var file bytes.Buffer
	err := r.inSlot(ctx, func(ctx context.Context) error {
		if !s.Label.Has(s.Frames.At(i)) {
			return depthpng.Millimetres(&file, nil, s.Geometry.Crop.Dx(), s.Geometry.Crop.Dy())
		}
		return r.writeArray(ctx, &file, recipe.LabelFrame{LabelSelection: s, Index: i, Format: recipe.PNG16})
	})
	return file.Bytes(), err
}

// Pixels goes past the queue, which would read ahead and keep what it made.
func (r trackReader) Pixels(ctx context.Context, s recipe.FrameSelection, each func([]byte)) error {
	return r.decode(ctx, streamFrames{s.Pictures, s.Frames}, s.Frames.Len(), shapeAs(worker.RGB, s), func(_ int, result worker.Result, err error) error {
		if err == nil {
			each(result.Data)
		}
		return err
	})
}
