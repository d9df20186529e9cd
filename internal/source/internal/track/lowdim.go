package track

import (
	"context"
	"fmt"
	"slices"

	"framefs/internal/dataset"
	"framefs/internal/source/format"
)

// A lowdimTable is a stacked lowdim file, parsed.
type lowdimTable struct {
	frames int
	row    func(frame int) []dataset.Field
	bytes  int
}

func (b *builder) lowdim(ctx context.Context, in input) (*dataset.Lowdim, error) {
	r, unified := b.Reader, b.unified
	read := func(ctx context.Context, i int) ([]dataset.Field, error) {
		file, err := in.files.At(ctx, i)
		if err != nil {
			return nil, err
		}
		return r.fields(ctx, file)
	}
	if in.files == nil {
		whole, err := r.lowdimTable(ctx, in)
		if err != nil {
			return nil, err
		}
		// The table is found again for each frame, so that an idle episode does not hold on to it.
		in.frames, read = whole.frames, func(ctx context.Context, i int) ([]dataset.Field, error) {
			t, err := r.lowdimTable(ctx, in)
			if err != nil {
				return nil, err
			}
			return t.row(i), nil
		}
	}
	return &dataset.Lowdim{
		ID:      dataset.ID("lowdim", in.id, unified, in.Camera),
		Frames:  in.frames,
		Sources: []dataset.TrackSource{in.source},
		Frame: func(ctx context.Context, i int) ([]dataset.Field, error) {
			fields, err := read(ctx, i)
			if err != nil || unified {
				return fields, dataset.Existing(err)
			}
			fields = withDefault(fields, "timestep", dataset.ScalarOf(int64(i)))
			return withDefault(fields, "camera", dataset.StringOf(in.Camera)), nil
		},
	}, nil
}

func withDefault(fields []dataset.Field, name string, value dataset.Array) []dataset.Field {
	if _, ok := dataset.FindField(fields, name); ok {
		return fields
	}
	return append(slices.Clip(fields), dataset.Field{Name: name, Value: value})
}

func (r *Reader) lowdimTable(ctx context.Context, in input) (lowdimTable, error) {
	if in.file == nil || in.ext == "zarr" || format.IsVideo(in.name) {
		return lowdimTable{}, dataset.BadDataf("%s cannot hold lowdim values; save them as an .npz", in.name)
	}
	return r.tables.Get(ctx, in.id, func(ctx context.Context) (t lowdimTable, err error) {
		fields, err := r.fields(ctx, *in.file)
		if err != nil {
			return t, err
		}
		for _, f := range fields {
			t.bytes += f.Value.Bytes()
		}
		if t.frames, t.row, err = dataset.Split(fields); err != nil {
			return t, dataset.BadDataf("%s: %w", in.name, err)
		}
		return t, nil
	})
}

// fields reads the named values in an npz, or in an array that is a record or a dict. Any other array
// is the one value "lowdim".
func (r *Reader) fields(ctx context.Context, file dataset.File) ([]dataset.Field, error) {
	if _, ext := format.Split(file.Name); ext == "npz" {
		return r.arrays.Fields(ctx, file)
	}
	a, err := r.arrays.Array(ctx, file)
	if err != nil || a.DType == dataset.Record {
		return a.Fields, err
	}
	dict, ok := a.Dict()
	if !ok {
		return []dataset.Field{{Name: Lowdim, Value: a}}, nil
	}
	fields := make([]dataset.Field, len(dict))
	for i, pair := range dict {
		fields[i] = dataset.Field{Name: fmt.Sprint(pair.Key), Value: dataset.AsArray(pair.Value)}
	}
	return fields, nil
}
