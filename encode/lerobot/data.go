package lerobot

import (
	"cmp"
	"context"
	"io"

	"golang.org/x/sync/errgroup"

	"framefs/internal/dataset"
	"framefs/internal/recipe"
)

// WriteData writes the Parquet file of an episode.
func WriteData(ctx context.Context, w io.Writer, r Reader, x recipe.LeRobotData) error {
	d, e := x.Dataset, x.Episode
	tracks, err := e.Tracks(ctx)
	if err != nil {
		return err
	}
	arrays, err := readColumns(ctx, r, d, e, tracks)
	if err != nil {
		return err
	}
	var fields []field
	depth := d.Depth()
	for _, camera := range depth {
		fields = append(fields, field{name: camera.Key, dtype: imageCell})
	}
	for _, c := range columnsOf(d) {
		f := field{name: c.Key, dtype: c.DType, lists: len(c.Shape)}
		if f.lists == 1 {
			f.size = c.Shape[0]
		}
		fields = append(fields, f)
	}

	const groupBytes = 32 << 20 // of pictures, which the writer holds until their row group ends
	table, held := newTable(w, fields, ""), 0
	readDepth := func(ctx context.Context, row int) (cells []dataset.Array, _ error) {
		for _, camera := range depth {
			file, err := r.Depth(ctx, tracks.Depth[camera.Name], row)
			if err != nil {
				return nil, err
			}
			cells = append(cells, dataset.Array{Data: file})
		}
		return cells, nil
	}
	addRow := func(row int, cells []dataset.Array) error {
		for _, image := range cells {
			held += len(image.Data)
		}
		for _, array := range arrays {
			cells = append(cells, array.Row(row))
		}
		if err := table.add(cells...); err != nil || held < groupBytes {
			return err
		}
		held = 0
		return table.Flush()
	}
	threads := 1
	if len(depth) > 0 {
		threads = r.Threads()
	}
	if err := inOrder(ctx, e.Length, threads, readDepth, addRow); err != nil {
		return err
	}
	return table.Close()
}

// inOrder makes n values, several at a time, and passes them to use in order.
func inOrder[T any](ctx context.Context, n, threads int, produce func(context.Context, int) (T, error), use func(int, T) error) error {
	values := make([]T, threads)
	for first := 0; first < n; first += threads {
		batch := values[:min(threads, n-first)]
		var others errgroup.Group
		for i := 1; i < len(batch); i++ {
			others.Go(func() (err error) {
				defer dataset.CatchPanic(&err)
				batch[i], err = produce(ctx, first+i)
				return err
			})
		}
		var err error
		batch[0], err = produce(ctx, first)
		err = cmp.Or(err, others.Wait(), ctx.Err())
		for i := 0; i < len(batch) && err == nil; i++ {
			err = use(first+i, batch[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
