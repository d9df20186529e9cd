package lerobot

import (
	"context"
	"maps"
	"slices"
	"strings"

	"framefs/internal/dataset"
	"framefs/internal/source/internal/parquetfile"
)

// maxRows bounds the memory that a data file's rows take to number.
const maxRows = 100_000_000

// A table is an episode's rows in its data file.
type table struct {
	source dataset.File
	file   *parquetfile.File
	id     string    // of these rows
	rows   []int32   // one a frame
	times  []float64 // of each, in seconds from the episode's start
}

func (l *loader) openTable(ctx context.Context) (err error) {
	t := new(table)
	if t.source, t.rows, err = l.locateRows(ctx); err != nil {
		return err
	}
	l.table, t.id = t, dataset.ID(l.info.file.ID(), t.source.ID(), l.meta.index)
	if t.file, err = l.parquet.Open(ctx, t.source); err != nil {
		return err
	}
	if len(t.rows) != l.meta.length {
		l.faults = append(l.faults, dataset.BadDataf("%s has %d rows of episode %d, but meta/ gives its length as %d; download both again",
			t.source.Name, len(t.rows), l.meta.index, l.meta.length))
	}
	frames, err := t.numbers(ctx, "frame_index")
	if err != nil {
		return err
	}
	t.rows = inFrameOrder(t.rows, frames)
	if t.times, err = t.numbers(ctx, "timestamp"); t.times == nil {
		for i := range t.rows {
			t.times = append(t.times, float64(i)/l.info.fps)
		}
	}
	return err
}

// locateRows returns the episode's data file, and its rows there.
func (l *loader) locateRows(ctx context.Context) (source dataset.File, rows []int32, err error) {
	named := l.dataPath(l.meta)
	downloaded, err := l.has(ctx, named)
	if downloaded {
		if source, err = l.file(named); err == nil {
			rows, err = l.rowsIn(ctx, source, l.meta.index)
		}
	}
	if err == nil && l.info.shared && len(rows) < max(l.meta.length, 1) {
		other, found, err := l.findRows(ctx, l.meta.index, source.Name)
		if err != nil {
			return source, nil, err
		} else if len(found) > len(rows) {
			l.faults = append(l.faults, dataset.Caution(dataset.BadDataf(
				"%s has the rows of episode %d, but meta/ says that they are in %s; correct meta/episodes", other.Name, l.meta.index, named)))
			return other, found, nil
		}
	}
	if err == nil && rows == nil {
		err = dataset.BadDataf("%s has no row of episode %d; download it and meta/ again", l.root.Join(named), l.meta.index)
	}
	return source, rows, err
}

// inFrameOrder sorts rows by their frames' numbers, since a tool that rewrites a table need not keep
// its order. Numbers that repeat or are negative say nothing, and the order stays.
func inFrameOrder(rows []int32, frames []float64) []int32 {
	rowOf := make(map[float64]int32, len(frames))
	for i, frame := range frames {
		rowOf[frame] = rows[i]
	}
	if len(rowOf) < len(rows) || slices.Min(frames) < 0 {
		return rows
	}
	sorted := make([]int32, len(rows))
	for i, frame := range slices.Sorted(maps.Keys(rowOf)) {
		sorted[i] = rowOf[frame]
	}
	return sorted
}

// numbers returns a column for each frame, or nil if there is no such column of numbers.
func (t *table) numbers(ctx context.Context, name string) ([]float64, error) {
	column := t.file.Column(name)
	if column == nil {
		return nil, nil
	}
	numbers := make([]float64, len(t.rows))
	for i, row := range t.rows {
		value, err := column.Value(ctx, int(row))
		var ok bool
		if numbers[i], ok = number(value); !ok {
			return nil, err
		}
	}
	return numbers, nil
}

// lowdim is every column but the cameras, and then task, timestep and camera, unless a column has that name.
// tasks has one for each row, or is nil.
func (t *table) lowdim(in *info, camera string, tasks []string) *dataset.Lowdim {
	columns := slices.DeleteFunc(slices.Clone(t.file.Columns), func(c *parquetfile.Column) bool {
		f := in.features[c.Name()]
		return f != nil && f.isCamera() || strings.HasPrefix(c.Name(), "__index_level_")
	})
	return &dataset.Lowdim{
		ID: dataset.ID("lerobot lowdim", t.id, camera, tasks), Frames: len(t.rows), Sources: []dataset.TrackSource{dataset.AllIn(t.source.Name)}, Shared: true,
		Frame: func(ctx context.Context, frame int) ([]dataset.Field, error) {
			values := make([]dataset.Field, len(columns), len(columns)+3)
			for i, column := range columns {
				value, err := column.Array(ctx, int(t.rows[frame]))
				if err != nil {
					return nil, err
				}
				values[i] = dataset.Field{Name: column.Name(), Value: in.features[column.Name()].shaped(value)}
			}
			add := func(name string, value dataset.Array) {
				if _, taken := dataset.FindField(values, name); !taken {
					values = append(values, dataset.Field{Name: name, Value: value})
				}
			}
			if tasks != nil {
				add("task", dataset.StringOf(tasks[frame]))
			}
			add("timestep", dataset.ScalarOf(int64(frame)))
			add("camera", dataset.StringOf(camera))
			return values, nil
		},
	}
}
