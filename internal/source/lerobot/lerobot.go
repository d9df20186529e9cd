// Package lerobot shows a LeRobot dataset, of version 2.0, 2.1 or 3.0, as a folder of episodes.
package lerobot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"framefs/cache"
	"framefs/decode/arrays"
	"framefs/internal/dataset"
	"framefs/internal/source/format"
	"framefs/internal/source/internal/parquetfile"
	"framefs/internal/source/store"
)

// The budgets of the caches, in bytes.
const (
	catalogBudget = 64 << 20
	rowsBudget    = 16 << 20
	tasksBudget   = 8 << 20
	dirsBudget    = 24 << 20
)

// Format is the format.Folder of LeRobot datasets.
type Format struct {
	env      format.Env
	arrays   *arrays.Reader
	parquet  *parquetfile.Cache
	catalogs *cache.Memo[string, *catalog]
	rows     *cache.Memo[string, episodeRows]
	tasks    *cache.Memo[string, taskTexts]
	warned   sync.Map // for each dataset that is partly downloaded, how many episodes it had at the last warning
}

// New returns the format. It reads depth images with reader.
func New(env format.Env, reader *arrays.Reader) *Format {
	return &Format{
		env: env, arrays: reader, parquet: parquetfile.NewCache(),
		catalogs: cache.NewMemo[string](catalogBudget, (*catalog).bytes),
		rows:     cache.NewMemo[string](rowsBudget, episodeRows.bytes),
		tasks:    cache.NewMemo[string](tasksBudget, taskTexts.bytes),
	}
}

// Recognize implements format.Folder. A dataset is known by meta/info.json.
func (f *Format) Recognize(ctx context.Context, dir *store.Dir) (dataset.Entry, bool, error) {
	has := func(name string) bool {
		entry, ok := dir.Find(name)
		return ok && entry.IsDir
	}
	if !has("meta") {
		return dataset.Entry{}, false, nil
	}
	file, err := dir.Join("meta", "info.json").File()
	if errors.Is(err, fs.ErrNotExist) {
		return dataset.Entry{}, false, nil
	} else if err != nil {
		return dataset.Entry{}, false, err
	}
	info, err := readInfo(ctx, file)
	if errors.Is(err, errNotLeRobot) {
		if listed, err := hasCatalog(dir.Location); !has("data") || !listed {
			return dataset.Entry{}, false, err
		}
	}
	if err != nil {
		return dataset.Entry{}, false, fmt.Errorf("%s: %w", file.Name, err)
	}
	d := &folder{Format: f, root: dir.Location, info: info, dirs: cache.NewMemo[string](dirsBudget, dirBytes)}
	d.dataFiles = cache.NewMemo[struct{}](dirsBudget, dataFilesBytes)
	d.singularVideos = has("video") && !has("videos")
	if d.catalog, err = d.readCatalog(ctx); err != nil {
		return dataset.Entry{}, false, err
	}
	if tasks, err := d.tasksFile(); err == nil {
		d.metaFiles = append(d.metaFiles, tasks.Name)
	} else if dataset.IsTransient(err) && !errors.Is(err, fs.ErrNotExist) {
		return dataset.Entry{}, false, err
	}
	return dataset.Entry{Folder: d}, true, nil
}

// hasCatalog tells a dataset with a broken info.json from a folder that merely has such a file.
func hasCatalog(root store.Location) (bool, error) {
	for _, name := range []string{"episodes.jsonl", "episodes"} {
		if _, err := root.Join("meta", name).Stat(); err == nil || dataset.IsTransient(err) {
			return err == nil, err
		}
	}
	return false, nil
}
