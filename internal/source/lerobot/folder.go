package lerobot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"framefs/cache"
	"framefs/internal/dataset"
	"framefs/internal/source/store"
)

// A folder is a dataset as it was at one visit.
type folder struct {
	*Format
	root    store.Location
	info    *info
	catalog *catalog
	// metaFiles names what is read of meta/.
	metaFiles []string

	// singularVideos says that videos/ is called video/, whatever the template says, as in some
	// published datasets.
	singularVideos bool
	// dirs holds listings, which tell what is downloaded at a request for each thousand files.
	dirs *cache.Memo[string, *store.Dir]
	// dataFiles holds one list, which is made only if an episode's rows are not where meta/ says.
	dataFiles *cache.Memo[struct{}, []dataFile]
}

func dirBytes(dir *store.Dir) int { return 250 * len(dir.Entries) }

func (r *episodeMeta) name() string { return fmt.Sprintf("episode_%06d", r.index) }

func (d *folder) List(ctx context.Context) (dataset.Listing, error) {
	var items dataset.Items
	example := ""
	for i := range d.catalog.episodes {
		r := &d.catalog.episodes[i]
		missing, err := d.missingFile(ctx, r)
		if err != nil {
			return nil, err
		}
		if example = cmp.Or(example, missing); missing == "" {
			items = append(items, dataset.Item{Name: r.name(), Dir: true})
		}
	}
	if example == "" {
		return items, nil
	}
	if before, _ := d.warned.Swap(d.root.String(), len(items)); before != len(items) {
		d.env.Log.Warn("episodes that are not downloaded are left out", "dataset", d.root.String(),
			"shown", len(items), "of", len(d.catalog.episodes), "first_missing", example)
	}
	return items, nil
}

func (d *folder) Lookup(ctx context.Context, name string) (dataset.Entry, error) {
	index, _ := strconv.Atoi(strings.TrimPrefix(name, "episode_"))
	i, ok := slices.BinarySearchFunc(d.catalog.episodes, index, func(r episodeMeta, index int) int { return cmp.Compare(r.index, index) })
	if ok && d.catalog.episodes[i].name() == name {
		r := &d.catalog.episodes[i]
		if missing, err := d.missingFile(ctx, r); err != nil {
			return dataset.Entry{}, err
		} else if missing == "" {
			return dataset.Entry{
				Name: name, Source: d.root.Join(name).String(), ModTime: d.info.file.ModTime, Outline: d.info.outline, DescribedBy: d.metaFiles,
				Episode: func(ctx context.Context) (*dataset.Episode, error) { return d.episode(ctx, r) },
			}, nil
		}
	}
	return dataset.Entry{}, &fs.PathError{Op: "look up", Path: d.root.String() + "/" + name, Err: fs.ErrNotExist}
}

// missingFile returns a file of the episode that is not downloaded, or "".
func (d *folder) missingFile(ctx context.Context, r *episodeMeta) (string, error) {
	for i, camera := range d.info.cameras {
		if !camera.isVideo() {
			continue
		}
		if ok, err := d.has(ctx, d.videoPath(r, i)); !ok {
			return d.videoPath(r, i), err
		}
	}
	ok, err := d.has(ctx, d.dataPath(r))
	if !ok && err == nil && d.info.shared {
		var rows []int32
		_, rows, err = d.findRows(ctx, r.index, "")
		ok = rows != nil
	}
	if ok {
		return "", err
	}
	return d.dataPath(r), err
}

// has reports whether a file is downloaded. A path that leads out of the dataset counts as one that is,
// so that its episode is listed, and says why it is bad.
func (d *folder) has(ctx context.Context, cleanPath string) (bool, error) {
	if !isInside(cleanPath) {
		return true, nil
	}
	dir, err := d.dirs.Get(ctx, path.Dir(cleanPath), func(context.Context) (*store.Dir, error) {
		dir, err := d.root.Join(path.Dir(cleanPath)).ReadDir()
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) {
			return &store.Dir{}, nil
		}
		return dir, err
	})
	if err != nil {
		return false, err
	}
	entry, ok := dir.Find(path.Base(cleanPath))
	return ok && !entry.Broken, nil
}

func isInside(cleanPath string) bool {
	return !path.IsAbs(cleanPath) && !strings.HasPrefix(cleanPath+"/", "../")
}

// file returns one of an episode's files.
func (d *folder) file(cleanPath string) (dataset.File, error) {
	if !isInside(cleanPath) {
		return dataset.File{}, dataset.BadDataf("%s: the path %q leads out of the dataset; correct it", d.root, cleanPath)
	}
	file, err := d.root.Join(cleanPath).File()
	if errors.Is(err, fs.ErrNotExist) { // which is a bad episode, and not a missing name
		err = dataset.BadDataf("%s does not exist; download it", d.root.Join(cleanPath))
	}
	return file, err
}

func (d *folder) dataPath(r *episodeMeta) string { return d.info.fill(d.info.dataPath, r, r.data, "") }

func (d *folder) videoPath(r *episodeMeta, camera int) string {
	var number fileNumber
	if d.info.shared {
		number = r.videos[camera].fileNumber
	}
	p := d.info.fill(d.info.videoPath, r, number, d.info.cameras[camera].key)
	if rest, ok := strings.CutPrefix(p, "videos/"); ok && d.singularVideos {
		return "video/" + rest
	}
	return p
}
