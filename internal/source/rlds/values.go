package rlds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"framefs/decode/tfrecord"
	"framefs/internal/dataset"
	"framefs/internal/source/internal/steps"
)

// largeRow is the size from which a row is read by itself, and not with all of its feature.
const largeRow = 16 << 10

// values is one feature of one record.
type values struct {
	feature
	record *record
	id     string
	list   tfrecord.List
	// shapes has the shape of each step, for a tensor with several unknown sides.
	shapes *values
}

func (r *record) valuesOf(c *catalog, f feature) values {
	v := values{feature: f, record: r, id: dataset.ID("rlds", r.id, c.id, f.key), list: r.example[f.key]}
	if len(f.shape)-len(knownSides(f.shape)) > 1 && (f.encoding == asBytes || f.encoding == asZlib) {
		v.list = r.example[f.key+"/value"]
		v.shapes = new(r.valuesOf(c, feature{key: f.key + "/shape", dtype: dataset.Int64, shape: []int{len(f.shape)}}))
	}
	return v
}

func (v values) fault(err error) error {
	return dataset.BadDataf("%s: %s cannot be read: %w", v.record.name, v.key, err)
}

// check says why no value can be read.
func (v values) check() error {
	want := tfrecord.Ints
	if v.encoding != asList || v.dtype == dataset.Object {
		want = tfrecord.Bytes
	} else if v.dtype.Kind() == 'f' {
		want = tfrecord.Floats
	}
	switch _, present := v.record.example[v.key]; {
	case v.refusal != nil:
		return v.fault(v.refusal)
	case !present && v.list.Len == 0:
		return v.fault(errors.New("the record lacks it; get the features.json that belongs to the shards"))
	case v.list.Kind != want && v.list.Len > 0:
		return v.fault(errors.New("it is not of the type that features.json says; get the one that belongs to the shards"))
	}
	return nil
}

// column returns a feature of the steps. There are n of them, or 0 if the record does not say.
func (v values) column(n int) steps.Column {
	c := steps.Column{Path: strings.TrimPrefix(v.key, stepsKey+"/"), ID: v.id, Rows: v.list.Len, DType: v.dtype, Shape: v.shape, Refusal: v.check()}
	if c.Refusal == nil && v.encoding == asList {
		rows := n
		if rows == 0 {
			rows = -1
		}
		if shape, err := fit(slices.Concat([]int{rows}, v.shape), v.list.Len); err != nil {
			c.Refusal = v.fault(err)
		} else {
			c.Rows, c.Shape, v.shape = shape[0], shape[1:], shape[1:]
		}
	} else if c.Refusal == nil && n > 0 && c.Rows != n {
		c.Refusal = v.fault(fmt.Errorf("it has %d values for %d steps", c.Rows, n))
	}
	c.Row = v.row
	isFloatImage := v.encoding == asImage && v.dtype == dataset.Float32
	if v.encoding == asImage && !isFloatImage || v.dtype == dataset.Object && len(v.shape) == 0 {
		c.File = v.piece
	}
	return c
}

// piece returns a range of the shard: the string of a step.
func (v values) piece(_ context.Context, i int) (dataset.File, error) {
	file := v.record.file.Section(v.list.Pieces[i].Offset, v.list.Pieces[i].Size)
	file.Name = fmt.Sprintf("%s/record %d/%s/%d", file.Name, v.record.number, v.key, i)
	return file, nil
}

// row returns the value of a step.
func (v values) row(ctx context.Context, step int) (dataset.Array, error) {
	if v.encoding != asList {
		return v.decoded(ctx, step)
	}
	n := dataset.Array{Shape: v.shape}.Len()
	if size := int64(4 * n); v.list.Kind == tfrecord.Floats && len(v.list.Pieces) == 1 && size >= largeRow {
		data, err := v.record.file.Section(v.list.Pieces[0].Offset+int64(step)*size, size).ReadAll(ctx)
		return floats(data, v.dtype).Reshape(v.shape...), err
	}
	all, err := v.flat(ctx)
	if err != nil {
		return all, err
	} else if (step+1)*n > all.Len() {
		return dataset.Array{}, v.fault(fmt.Errorf("it has no step %d", step))
	}
	return all.Reshape(slices.Concat([]int{-1}, v.shape)...).Row(step), nil
}

// whole returns a feature that is not of the steps.
func (v values) whole(ctx context.Context) (dataset.Array, error) {
	if v.encoding != asList {
		return v.decoded(ctx, 0)
	}
	shape, err := fit(v.shape, v.list.Len)
	if err != nil {
		return dataset.Array{}, v.fault(err)
	}
	all, err := v.flat(ctx)
	return all.Reshape(shape...), err
}

// flat returns all of a list along one axis. It takes one read, and is kept.
func (v values) flat(ctx context.Context) (dataset.Array, error) {
	return v.record.values.Get(ctx, v.id, func(ctx context.Context) (dataset.Array, error) {
		if err := v.check(); err != nil {
			return dataset.Array{}, err
		}
		var pieces [][]byte
		if spans := v.list.Pieces; len(spans) > 0 {
			start := spans[0].Offset
			size := spans[len(spans)-1].End() - start
			if _, err := dataset.ArrayBytes(1, []int{max(int(size), 8*v.list.Len)}); err != nil {
				return dataset.Array{}, v.fault(err)
			}
			data, err := v.record.file.Section(start, size).ReadAll(ctx)
			if err != nil {
				return dataset.Array{}, err
			}
			for _, span := range spans {
				pieces = append(pieces, data[span.Offset-start:span.End()-start])
			}
		}
		a, err := arrayOf(pieces, v.dtype)
		if err != nil {
			return a, v.fault(err)
		}
		return a, nil
	})
}
