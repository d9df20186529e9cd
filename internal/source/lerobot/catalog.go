package lerobot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"framefs/internal/dataset"
	"framefs/internal/source/store"
)

// A catalog is the episodes that meta/ lists.
type catalog struct {
	episodes []episodeMeta        // at least one, by rising index
	spans    map[videoFile][]span // if episodes share files
}

// An episodeMeta is what meta/ says of one episode.
type episodeMeta struct {
	index, length int
	caption       string
	data          fileNumber
	videos        []videoPart // by camera, if episodes share files
}

// A fileNumber fills the template of a file that episodes share.
type fileNumber struct{ chunk, file int }

type videoFile struct {
	camera int
	fileNumber
}

// A videoPart is an episode's place in a video that it shares.
type videoPart struct {
	fileNumber
	span
	hasEnd bool // otherwise the span is as long as the number of rows suggests
}

// A span is the seconds of a video that an episode takes.
type span struct {
	episode  int
	from, to float64
}

func (c *catalog) bytes() int {
	return len(c.episodes) * (128 + 96*len(c.episodes[0].videos))
}

func newCatalog(episodes []episodeMeta) *catalog {
	c := &catalog{episodes, map[videoFile][]span{}}
	for _, episode := range episodes {
		for camera, part := range episode.videos {
			file := videoFile{camera, part.fileNumber}
			c.spans[file] = append(c.spans[file], part.span)
		}
	}
	return c
}

func (d *folder) readCatalog(ctx context.Context) (*catalog, error) {
	files, err := d.catalogFiles()
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(files) == 0 {
		return nil, dataset.BadDataf("%s has no list of episodes; download the whole of meta/", d.root.Join("meta"))
	} else if err != nil {
		return nil, err
	}
	var ids []string
	for _, file := range append([]dataset.File{d.info.file}, files...) {
		ids, d.metaFiles = append(ids, file.ID()), append(d.metaFiles, file.Name)
	}
	return d.catalogs.Get(ctx, dataset.ID(ids), func(ctx context.Context) (*catalog, error) {
		read := readEpisodeLines
		if d.info.shared {
			read = d.readEpisodeTable
		}
		var all []episodeMeta
		for _, file := range files {
			records, err := read(ctx, file)
			if err != nil {
				return nil, err
			}
			all = append(all, records...)
		}
		if len(all) == 0 {
			return nil, dataset.BadDataf("%s lists no episode; download it again", files[0].Name)
		}
		slices.SortFunc(all, func(a, b episodeMeta) int { return cmp.Compare(a.index, b.index) })
		for i := 1; i < len(all); i++ {
			if a, b := all[i-1], all[i]; a.index == b.index && (a.length != b.length || a.caption != b.caption || !slices.Equal(a.videos, b.videos)) {
				return nil, dataset.BadDataf("%s lists episode %d twice, differently; remove the wrong one", d.root.Join("meta"), a.index)
			}
		}
		return newCatalog(slices.CompactFunc(all, func(a, b episodeMeta) bool { return a.index == b.index })), nil
	})
}

func (d *folder) catalogFiles() ([]dataset.File, error) {
	if d.info.shared {
		return parquetFiles(d.root.Join("meta", "episodes"), 1)
	}
	file, err := d.root.Join("meta", "episodes.jsonl").File()
	return []dataset.File{file}, err
}

// parquetFiles finds the files in a folder, and in its subfolders to that depth. With an error, such as
// that of a broken link, it still returns the others.
func parquetFiles(at store.Location, depth int) ([]dataset.File, error) {
	dir, err := at.ReadDir()
	if err != nil {
		return nil, err
	}
	var files []dataset.File
	var failure error
	for _, entry := range dir.Entries {
		var found []dataset.File
		switch {
		case strings.HasPrefix(entry.Name, "."):
			continue
		case entry.IsDir && depth > 0:
			found, err = parquetFiles(at.Join(entry.Name), depth-1)
		case strings.HasSuffix(entry.Name, ".parquet"):
			var file dataset.File
			if file, err = dir.FileOf(entry); err == nil {
				found = []dataset.File{file}
			}
		default:
			continue
		}
		files, failure = append(files, found...), cmp.Or(failure, err)
	}
	return files, failure
}

func readEpisodeLines(ctx context.Context, file dataset.File) (c []episodeMeta, err error) {
	err = eachLine(ctx, file, func(row *metaRow) { c = append(c, row.episodeMeta()) })
	return c, err
}

func (d *folder) readEpisodeTable(ctx context.Context, file dataset.File) (c []episodeMeta, err error) {
	err = d.eachRow(ctx, file, func(row *metaRow) {
		r := row.episodeMeta()
		r.data = fileNumber{chunk: row.integer("data/chunk_index"), file: row.integer("data/file_index")}
		r.videos = make([]videoPart, len(d.info.cameras))
		for i, camera := range d.info.cameras {
			if at := "videos/" + camera.key; camera.isVideo() {
				from := row.number(at + "/from_timestamp")
				to, _ := number(row.value(at + "/to_timestamp"))
				hasEnd := to > from // LeRobot does not read it, so it may be absent or wrong
				if !hasEnd {
					to = from + float64(r.length)/d.info.fps
				}
				r.videos[i] = videoPart{fileNumber{row.integer(at + "/chunk_index"), row.integer(at + "/file_index")}, span{r.index, from, to}, hasEnd}
			}
		}
		c = append(c, r)
	})
	return c, err
}
