package layout

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"framefs/internal/dataset"
	"framefs/internal/recipe"
)

// SheetExt makes the name of a contact sheet of its episode's.
const SheetExt = ".jpg"

// maxName is the bytes that a file's name may have.
const maxName = 255

// A previewDir is a folder of the source in preview/. It lists a contact sheet for each episode. The episode's own
// name opens too, as a folder of its labels in colour.
type previewDir struct{ *mirrorDir }

// previews shows pictures at the size that they have in frames/.
func (t *tree) previews() Dir {
	return previewDir{&mirrorDir{tree: t, view: &episodeView{unified: true, build: t.colouredLabels}, folder: t.root}}
}

func (d previewDir) List(ctx context.Context) (dataset.Listing, error) {
	all, err := d.mirrorDir.List(ctx)
	if err != nil {
		return nil, err
	}
	isEpisode, isShown := make([]bool, all.Len()), make([]bool, all.Len())
	err = d.tree.forEach(ctx, all.Len(), func(ctx context.Context, i int) error {
		if item := all.At(i); item.Dir {
			entry, err := lookupListed(ctx, d.folder, item.Name)
			if dataset.IsTransient(err) {
				return err
			}
			isEpisode[i] = entry.Episode != nil
			isShown[i] = !isEpisode[i] || len(item.Name+SheetExt) <= maxName && !d.hasFolder(ctx, item.Name+SheetExt)
		}
		return nil
	})
	named := computedListing{all.Len(), func(i int) dataset.Item {
		if isEpisode[i] {
			return dataset.Item{Name: all.At(i).Name + SheetExt}
		}
		return all.At(i)
	}}
	return pick(named, selectWhere(all.Len(), func(i int) bool { return isShown[i] })), err
}

// hasFolder reports whether the source has a folder of that name, which then wins over a sheet.
func (d previewDir) hasFolder(ctx context.Context, name string) bool {
	entry, err := d.folder.Lookup(ctx, name)
	return err == nil && entry.Folder != nil
}

func (d previewDir) Lookup(ctx context.Context, name string) (Node, error) {
	if stem, ok := strings.CutSuffix(name, SheetExt); ok && stem != "" && stem != "." && stem != ".." && !d.hasFolder(ctx, name) {
		node, err := d.mirrorDir.Lookup(ctx, stem)
		if node.Episode {
			return d.sheetNode(ctx, stem)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Node{}, err
		}
	}
	node, err := d.mirrorDir.Lookup(ctx, name)
	if below, ok := node.Dir.(*mirrorDir); ok {
		node.Dir = previewDir{below}
	} else if err == nil && !node.Episode {
		return Node{}, fs.ErrNotExist
	}
	return node, err
}

func (d previewDir) sheetNode(ctx context.Context, name string) (Node, error) {
	entry, err := d.folder.Lookup(ctx, name)
	if err != nil {
		return Node{}, err
	} else if entry.Episode == nil {
		return Node{}, fs.ErrNotExist
	}
	episode, err := entry.Episode(ctx)
	if err != nil {
		return Node{}, dataset.Existing(err)
	}
	e, err := d.tree.sampleEpisode(episode, d.tree.alignment(d.view.unified))
	if err != nil {
		return Node{}, err
	}
	sheet := d.tree.sheet(e, path.Join(d.path, name))
	return Node{Recipe: sheet, ModTime: episode.ModTime, Source: entry.Source, DescribedBy: episode.DescribedBy}, nil
}

// colouredLabels returns an episode's folder in preview/: <label>/<camera>/<N>.png.
func (t *tree) colouredLabels(e *sampledEpisode) Dir {
	var dir unifiedDir
	columns := sheetColumns(sheetRows(e))
	for _, camera := range e.cameras {
		for _, label := range camera.labels {
			size := label.Geometry.Crop.Size()
			if camera.pictures != nil {
				size = camera.pictures.Geometry.Crop.Size()
			}
			files := numberedDir{
				names: Pattern{}.with(string(recipe.PNG)), numbers: dataset.All(label.Frames.Len()),
				recipe: func(_ context.Context, i int) (recipe.Recipe, error) {
					if size.X == 0 {
						return nil, dataset.BadDataf("%s: %s has no size, since its first frame cannot be read; mend or remove that file", e.episode.Source, label.Label.Name)
					}
					return recipe.ColouredLabel{LabelSelection: label, Index: i, Columns: columns, Size: size}, nil
				},
			}
			dir.add(label.Label.Name, camera.name, Node{Dir: files.only(func(i int) bool { return label.Label.Has(label.Frames.At(i)) })})
		}
	}
	return &dir.top
}
