package layout

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"framefs/internal/dataset"
	"framefs/internal/dataset/bucket"
	"framefs/internal/dataset/sampling"
)

// placements say where every row of the episode list went.
type placements struct {
	rowsOf map[*bucket.Bucket][]int // rising
	index  dataset.File
}

func (b *buckets) placeAll(ctx context.Context) (*placements, error) {
	list, err := b.list.get(ctx)
	if err != nil {
		return nil, err
	}
	samples := make([]bucket.Sample, list.kept.Len())
	err = b.forEach(ctx, len(samples), func(ctx context.Context, i int) (err error) {
		samples[i], _, err = b.place(ctx, list.rows, list.kept.At(i))
		return err
	})
	if err != nil {
		return nil, err
	}
	placed := &placements{rowsOf: map[*bucket.Bucket][]int{}}
	for i, s := range samples {
		if s.Bucket != nil {
			placed.rowsOf[s.Bucket] = append(placed.rowsOf[s.Bucket], list.kept.At(i))
		}
	}
	index := &bucketIndex{list: list, samples: samples, names: frameNames.with(b.ClipFormat), align: b.alignment(false)}
	placed.index = index.file()
	return placed, nil
}

// place returns the sample of a row, and the number of frames that it was drawn from. A bad episode is
// reported and dropped.
func (b *buckets) place(ctx context.Context, rows dataset.Rows, row int) (bucket.Sample, int, error) {
	video, source, err := b.measure(ctx, rows, row)
	if dataset.IsTransient(err) {
		return bucket.Sample{}, 0, err
	}
	if err != nil {
		b.report(rows.Path(row), source, err)
		return bucket.Sample{}, 0, nil
	}
	return b.Buckets.config.Place(video, row, b.Seed, b.Epoch), video.Frames, nil
}

// rowSources returns what the index tells of: the source of each row, and each video that is measured for it.
func (b *buckets) rowSources(ctx context.Context) (Origins, error) {
	list, err := b.list.get(ctx)
	if err != nil {
		return Origins{}, err
	}
	places, files := map[string]bool{}, map[string]bool{}
	for i := range list.kept.Len() {
		row := list.kept.At(i)
		entry, err := b.entryAt(ctx, list.rows.Path(row))
		if dataset.IsTransient(err) {
			return Origins{}, err
		}
		_, measured, err := b.measure(ctx, list.rows, row)
		if dataset.IsTransient(err) {
			return Origins{}, err
		}
		places[entry.Source], places[measured] = true, true
		for _, file := range entry.DescribedBy {
			files[file] = true
		}
	}
	return Origins{slices.Sorted(maps.Keys(places)), slices.Sorted(maps.Keys(files))}, nil
}

// maxStatedFrames is about a week of video. A greater num_frames is ignored: sampling it by time
// would take the memory of all those frames' numbers.
const maxStatedFrames = 1 << 24

// measure describes a row's first camera after the view flags. It trusts what the manifest states,
// and opens the video only for the rest, or for --skip-bad.
func (b *buckets) measure(ctx context.Context, rows dataset.Rows, row int) (video bucket.Video, source string, err error) {
	stated, err := rows.Stated(ctx, row)
	if err != nil {
		return video, "", err
	}
	if stated.Frames > maxStatedFrames {
		stated.Frames = 0
	}
	video = bucket.Video(stated)
	usesRate := video.Frames != 1 && (b.Buckets.config.UsesRate() || b.FPS != 0 || b.Sampler != samplerUniform)
	var line sampling.Timeline
	if video.Frames == 0 || video.Width == 0 || video.Height == 0 || video.Rate == 0 && usesRate || b.SkipBad {
		var e *sampledEpisode
		if e, source, err = b.sampledAt(ctx, rows.Path(row), 1); err != nil || e.firstPictures() == nil {
			return bucket.Video{}, source, err
		}
		source = e.episode.Source
		rgb := e.firstPictures().Pictures
		video.Frames = cmp.Or(video.Frames, rgb.Frames)
		video.Width, video.Height = cmp.Or(video.Width, rgb.Width), cmp.Or(video.Height, rgb.Height)
		if rgb.Rate != 0 || rgb.Frames > 1 { // a still has no rate, whatever --source-fps says
			video.Rate = cmp.Or(video.Rate, e.timeline.Rate)
		}
		if stated.Frames == 0 {
			line = e.timeline
		}
	}
	if line.Frames == 0 {
		line = sampling.Timeline{Frames: video.Frames, Common: video.Frames, Rate: float64(b.SourceFPS)}
	}
	video, err = b.afterFlags(video, line)
	return video, source, dataset.BadData(err)
}

// afterFlags applies the view flags to a video on a timeline.
func (b *buckets) afterFlags(v bucket.Video, line sampling.Timeline) (bucket.Video, error) {
	hasRate := v.Rate != 0 && !math.IsNaN(v.Rate)
	if hasRate {
		line.Rate = v.Rate
	}
	sample, err := b.sampler.Frames(line)
	if err != nil {
		return v, err
	}
	v.Frames = sample.Frames.Rank(v.Frames)
	if hasRate {
		v.Rate = sample.Rate
	}
	g, err := b.sampler.Size(v.Width, v.Height, sample.Frames.Rank(line.Common))
	v.Width, v.Height = g.Crop.Dx(), g.Crop.Dy()
	return v, err
}
