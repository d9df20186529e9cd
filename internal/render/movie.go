package render

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"framefs/encode"
	"framefs/internal/dataset"
	"framefs/internal/engine"
	"framefs/internal/picture"
	"framefs/internal/recipe"
	"framefs/internal/worker"
)

// chunkFrames is about the length of the chunks that are encoded on their own. It is fixed, so that the
// bytes do not depend on the number of cores.
const chunkFrames = 125

// chunkBounds divides a movie into chunks of whole GOPs and about equal length.
func chunkBounds(frames, gop int) []int {
	gops := (frames + gop - 1) / gop
	chunks := max(min((frames+chunkFrames/2)/chunkFrames, frames/gop), 1)
	bounds := make([]int, chunks+1)
	for i := range bounds {
		bounds[i] = min(gops*i/chunks*gop, frames)
	}
	return bounds
}

// writeMovie encodes a movie's chunks on all cores, and joins them as they come.
func (r *Renderer) writeMovie(ctx context.Context, w io.WriterAt, x recipe.Movie) error {
	if x.Frames.Len() == 0 {
		return errors.New("a video needs at least one frame")
	}
	frames := streamFrames{x.Pictures, x.Frames}
	var first worker.Result
	err := r.decode(ctx, frames, 1, shapeAs(worker.Nothing, x.FrameSelection), func(_ int, result worker.Result, err error) error {
		first = result
		return err
	})
	if err != nil {
		return err
	}
	video := encode.Video{
		Codec: x.Codec, Width: x.Geometry.Crop.Dx(), Height: x.Geometry.Crop.Dy(), Rate: x.Rate,
		Color: first.Color, Tone: first.Tone, PixelAspect: first.PixelAspect,
	}
	if x.ToneMap {
		video.Color, video.Tone = picture.BT709, picture.BT709Tone
	}
	mp4 := encode.NewMP4(w, video, x.Frames.Len())
	defer mp4.Close()
	shape := shapeAs(worker.Chunk, x.FrameSelection)
	shape.Video = video

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.threads + 1) // so few batches wait in memory for their turn
	previous := make(chan struct{})
	soundDone := previous // the file's header describes the sound, so the first batch waits for it
	group.Go(func() (err error) {
		defer dataset.CatchPanic(&err)
		if x.Sound != nil {
			if err := r.addSound(ctx, mp4, *x.Sound); err != nil {
				return err
			}
		}
		close(soundDone)
		return nil
	})
	for _, bounds := range r.batches(x) {
		turn, done := previous, make(chan struct{})
		previous = done
		group.Go(func() (err error) {
			defer dataset.CatchPanic(&err)
			chunks, err := r.encodeBatch(ctx, frames, shape, bounds)
			if err != nil {
				return err
			}
			select {
			case <-turn:
			case <-ctx.Done():
				return ctx.Err()
			}
			for _, chunk := range chunks {
				if err := mp4.Add(chunk); err != nil {
					return err
				}
			}
			close(done)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return mp4.Finish()
}

// batches groups a movie's chunks for the cores. Chunks that would be decoded from the same keyframe stay
// together, as far as that leaves work for every core.
func (r *Renderer) batches(x recipe.Movie) (batches [][]int) {
	const most = 4
	bounds := chunkBounds(x.Frames.Len(), x.Codec.GOP)
	limit := min(max((len(bounds)-1)/r.threads, 1), most)
	nearKeyframe := func(i int) bool {
		keyframe, _ := x.Pictures.GOP(x.Frames.At(i))
		return keyframe > x.Frames.At(i-chunkFrames/4)
	}
	begin := 0
	for end := 1; end < len(bounds); end++ {
		if end == len(bounds)-1 || end-begin == limit || nearKeyframe(bounds[end]) {
			batches, begin = append(batches, bounds[begin:end+1]), end
		}
	}
	return batches
}

// encodeBatch encodes consecutive chunks, each on the decoder that the last one left.
func (r *Renderer) encodeBatch(ctx context.Context, frames streamFrames, shape worker.Shape, bounds []int) (chunks []encode.Chunk, err error) {
	for i, end := range bounds[1:] {
		numbers, err := frames.numbers(bounds[i], end)
		if err != nil {
			return nil, err
		}
		err = r.encoders.Do(ctx, func(ctx context.Context) error {
			chunk, err := r.engine.Encode(ctx, engine.Request{Pictures: frames.pictures, Frames: numbers, Shape: shape})
			chunks = append(chunks, chunk)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return chunks, nil
}
