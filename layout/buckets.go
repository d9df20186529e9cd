package layout

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"framefs/internal/dataset"
	"framefs/internal/dataset/bucket"
	"framefs/internal/dataset/sampling"
	"framefs/internal/recipe"
)

const indexName = "index.jsonl"

// buckets is the view of that name. Listing it places every row, but opening a sample places only
// its own, so a loader that brings its index opens no other video.
type buckets struct {
	*tree
	placements expiring[*placements]
}

func (t *tree) buckets() Dir {
	b := &buckets{tree: t}
	b.placements = newExpiring(t.TTL, b.placeAll)
	t.lists = append(t.lists, b.placements)
	return bucketLevel{buckets: b}
}

// A bucketLevel is a folder above the buckets: the view itself, a resolution or a number of frames.
// It lists only what holds a sample, though every bucket of the config opens by name.
type bucketLevel struct {
	*buckets
	prefix string // of the names of the buckets below
}

func (d bucketLevel) List(ctx context.Context) (dataset.Listing, error) {
	placed, err := d.placements.get(ctx)
	if err != nil {
		return nil, err
	}
	var items dataset.Items
	for _, b := range d.Buckets.config.Buckets() {
		if rest, ok := strings.CutPrefix(b.Name, d.prefix); ok && len(placed.rowsOf[b]) > 0 {
			name, _, _ := strings.Cut(rest, "/")
			items = append(items, dataset.Item{Name: name, Dir: true})
		}
	}
	if d.prefix == "" {
		items = append(items, dataset.Item{Name: indexName})
	}
	return slices.Compact(items), nil
}

func (d bucketLevel) Lookup(ctx context.Context, name string) (Node, error) {
	at := d.prefix + name
	if at == indexName {
		placed, err := d.placements.get(ctx)
		if err != nil {
			return Node{}, err
		}
		return Node{Recipe: recipe.Copy{File: placed.index}, Describes: d.rowSources}, nil
	}
	for _, b := range d.Buckets.config.Buckets() {
		if b.Name == at {
			return Node{Dir: bucketDir{d.buckets, b}}, nil
		}
		if strings.HasPrefix(b.Name, at+"/") {
			return Node{Dir: bucketLevel{d.buckets, at + "/"}}, nil
		}
	}
	return Node{}, fs.ErrNotExist
}

// A bucketDir holds a clip and a caption for each row in one bucket.
type bucketDir struct {
	*buckets
	bucket *bucket.Bucket
}

func (d bucketDir) List(ctx context.Context) (dataset.Listing, error) {
	placed, err := d.placements.get(ctx)
	if err != nil {
		return nil, err
	}
	rows := placed.rowsOf[d.bucket]
	names := [2]Pattern{frameNames.with(d.ClipFormat), frameNames.with(formatText)}
	return computedListing{2 * len(rows), func(i int) dataset.Item {
		return dataset.Item{Name: names[i%2].name(rows[i/2])}
	}}, nil
}

func (d bucketDir) Lookup(ctx context.Context, name string) (Node, error) {
	format := strings.TrimPrefix(path.Ext(name), ".")
	row, ok := frameNames.with(format).number(name)
	if !ok || format != formatNPY && format != formatMP4 && format != formatText {
		return Node{}, fs.ErrNotExist
	}
	list, err := d.list.get(ctx)
	if err != nil {
		return Node{}, err
	}
	if _, kept := list.kept.Find(row); !kept {
		return Node{}, fs.ErrNotExist
	}
	sample, frames, err := d.place(ctx, list.rows, row)
	if err != nil {
		return Node{}, err
	}
	if sample.Bucket != d.bucket {
		return Node{}, fs.ErrNotExist
	}
	episode, _, err := d.sampledAt(ctx, list.rows.Path(row), 1)
	if err != nil {
		return Node{}, err
	}
	node := Node{ModTime: episode.episode.ModTime, Source: episode.episode.Source, Faults: knownFaults(episode.episode.Losses())}
	node.DescribedBy = episode.episode.DescribedBy
	if format == formatText {
		node.Recipe = caption(episode.episode)
		return node, nil
	}
	node.Recipe, err = d.sampleClip(episode, sample, frames, format)
	return node, err
}

// sampleClip returns the recipe for the sample of an episode that was placed as having that many frames.
func (b *buckets) sampleClip(e *sampledEpisode, sample bucket.Sample, frames int, format string) (recipe.Recipe, error) {
	p, places := e.firstPictures(), sample.Frames(frames)
	if p == nil {
		return nil, dataset.BadDataf("%s has no pictures", e.episode.Source)
	}
	if places.At(places.Len()-1) >= p.Frames.Len() {
		return nil, dataset.BadDataf("%s has %d frames, fewer than the manifest says: correct its num_frames", e.episode.Source, p.Pictures.Frames)
	}
	selection := p.FrameSelection
	selection.Frames = selection.Frames.Pick(places)
	selection.Geometry = sampling.Align(sampling.Cover(selection.Geometry, sample.Bucket.Width, sample.Bucket.Height), b.alignment(false))
	if err := dataset.CheckSides(selection.Geometry.Width, selection.Geometry.Height); err != nil {
		return nil, dataset.BadDataf("%s, scaled to cover its bucket: %w", e.episode.Source, err)
	}
	return b.clip(selection, p.rate/float64(sample.Interval), format)
}
