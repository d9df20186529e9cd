package layoutfile

import (
	"cmp"
	"context"
	"io/fs"
	"math"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"framefs/cache"
	"framefs/internal/dataset"
	"framefs/internal/source/internal/track"
)

// A folder is a level that has episodes below it. It shows only the names that lead to one.
type folder struct {
	format *Format
	source *source
	level  *level
	items  *cache.Memo[struct{}, dataset.Items]
}

func newFolder(f *Format, s *source, v *level) *folder {
	return &folder{f, s, v, cache.NewMemo[struct{}, dataset.Items](math.MaxInt, nil)}
}

// Bytes implements format.Sized.
func (d *folder) Bytes() int {
	const perName = 384
	return perName * len(d.level.names)
}

// child returns the level of a name, and the first episode at or below it, which is nil if there is none.
func (d *folder) child(ctx context.Context, name string) (v, first *level, err error) {
	if v, err = d.format.level(ctx, d.level.below[name]); err == nil {
		first, err = d.format.first(ctx, v)
	}
	return v, first, err
}

func (d *folder) List(ctx context.Context) (dataset.Listing, error) {
	return d.items.Get(ctx, struct{}{}, func(ctx context.Context) (dataset.Items, error) {
		items := make(dataset.Items, len(d.level.names))
		work, ctx := errgroup.WithContext(ctx)
		work.SetLimit(track.Parallel)
		for i, name := range d.level.names {
			work.Go(func() (err error) {
				defer dataset.CatchPanic(&err)
				_, first, err := d.child(ctx, name)
				items[i] = dataset.Item{Name: name, Dir: first != nil}
				return err
			})
		}
		if err := work.Wait(); err != nil {
			return nil, err
		}
		items = slices.DeleteFunc(items, func(item dataset.Item) bool { return !item.Dir })
		slices.SortFunc(items, func(a, b dataset.Item) int { return byNumber(a.Name, b.Name) })
		return items, nil
	})
}

func (d *folder) Lookup(ctx context.Context, name string) (dataset.Entry, error) {
	v, first, err := d.child(ctx, name)
	if err != nil {
		return dataset.Entry{}, err
	} else if first == nil {
		return dataset.Entry{}, &fs.PathError{Op: "look up", Path: name, Err: fs.ErrNotExist}
	}
	entry := d.format.entry(d.source, v, first)
	entry.Name = name
	return entry, nil
}

// byNumber puts demo_2 before demo_10.
func byNumber(a, b string) int {
	stemA, stemB := strings.TrimRight(a, digits), strings.TrimRight(b, digits)
	return cmp.Or(cmp.Compare(stemA, stemB), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

const digits = "0123456789"
