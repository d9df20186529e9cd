package replay

import (
	"context"
	"maps"
	"strings"

	"framefs/internal/dataset"
	"framefs/internal/pyjson"
	"framefs/internal/source/internal/steps"
	"framefs/internal/source/store"
)

const (
	maxAttributesBytes = 16 << 20
	// maxMetadataBytes bounds what one array of meta/ adds to an episode's sample.json.
	maxMetadataBytes = 1 << 20
)

// metadata gathers the attributes of the buffer's groups and the other arrays of meta/. Of one that has a row an
// episode, it takes the episode's own.
func (l *loader) metadata(ctx context.Context) (steps.Record, error) {
	record := steps.Record{}
	note := func(err error) error {
		if err != nil && !dataset.IsTransient(err) {
			l.faults, err = append(l.faults, err), nil
		}
		return err
	}
	for _, group := range []string{".", "meta", "data"} {
		attributes, err := l.attributes.Get(ctx, group, func(ctx context.Context) (steps.Record, error) { return l.readAttributes(ctx, group) })
		if err := note(err); err != nil {
			return nil, err
		}
		maps.Copy(record, attributes)
	}
	meta, err := l.arraysIn(ctx, "meta")
	for _, a := range meta {
		l.metaFiles = append(l.metaFiles, a.metadata.Name)
		if err == nil && a.key != endsKey {
			err = note(l.addMeta(ctx, record, a))
		}
	}
	return record, err
}

func (b *buffer) readAttributes(ctx context.Context, group string) (steps.Record, error) {
	var v3 struct{ Attributes steps.Record }
	name, into := ".zattrs", any(&v3.Attributes)
	if strings.HasSuffix(b.origin.Name, "zarr.json") {
		name, into = "zarr.json", &v3
	}
	file, err := b.top.Join(group, name).File()
	if store.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	} else if file.Size > maxAttributesBytes {
		return nil, dataset.BadDataf("%s is over the limit of 16 MiB", file.Name)
	}
	data, err := file.ReadAll(ctx)
	if err != nil {
		return nil, err
	}
	if err := pyjson.Unmarshal(string(data), into); err != nil {
		return nil, dataset.BadDataf("%s: %w; correct it or remove it", file.Name, err)
	}
	return v3.Attributes, nil
}

func (l *loader) addMeta(ctx context.Context, record steps.Record, a array) error {
	if a.fault != nil {
		return a.fault
	}
	first, count, isOwn := 0, a.length(), a.length() == len(l.ends)
	if isOwn {
		first, count = l.number, 1
	}
	if a.RowBytes() > maxMetadataBytes/max(count, 1) {
		return dataset.Caution(dataset.BadDataf("%s is over 1 MiB, so it is not in sample.json", l.name(a.key)))
	}
	name := strings.ReplaceAll(strings.TrimPrefix(a.key, "meta/"), "/", ".")
	if len(a.Shape) == 0 {
		a.ZarrArray, count, isOwn = a.AsOneRow(), 1, true
	}
	r, err := l.rows(ctx, a, first, count)
	values := make([]any, count)
	for i := 0; err == nil && i < count; i++ {
		var row dataset.Array
		if row, err = r.row(ctx, i); err == nil {
			values[i] = steps.JSON(row)
		}
	}
	if err == nil && isOwn {
		record[name] = values[0]
	} else if err == nil {
		record[name] = values
	}
	return err
}
