package lerobot

import (
	"cmp"
	"context"

	"framefs/internal/dataset"
	"framefs/internal/source/format"
)

// A loader loads one episode.
type loader struct {
	*folder
	meta   *episodeMeta
	table  *table
	faults []error

	incomplete error // the first fault for which it lacks some of its pictures
}

func (d *folder) episode(ctx context.Context, meta *episodeMeta) (*dataset.Episode, error) {
	l := &loader{folder: d, meta: meta}
	if err := l.openTable(ctx); err != nil {
		return nil, err
	}
	tasks, caption, err := l.readTasks(ctx)
	if err != nil {
		return nil, err
	}
	cameras, err := l.cameras(ctx)
	if err != nil {
		return nil, err
	}
	for i := range cameras {
		cameras[i].Lowdim = l.table.lowdim(d.info, cameras[i].Name, tasks)
	}
	episode := &dataset.Episode{
		Name: meta.name(), Source: d.root.Join(meta.name()).String(), ModTime: l.table.source.ModTime,
		Cameras: cameras, Rate: d.info.fps, RobotType: d.info.robotType, Names: d.info.names, Tasks: tasks,
		DescribedBy: d.metaFiles, Faults: l.faults, Incomplete: l.incomplete,
	}
	if caption != "" {
		episode.Extras = []dataset.Entry{format.TextEntry(format.CaptionName, l.table.source, []byte(caption))}
	}
	return episode, nil
}

// cameras loads the pictures and the depth. A camera that cannot be read fails in its own frames, unless
// none can.
func (l *loader) cameras(ctx context.Context) ([]dataset.Camera, error) {
	if len(l.info.cameras) == 0 { // lowdim belongs to a camera
		return []dataset.Camera{{Name: format.CameraName(0)}}, nil
	}
	cameras := make([]dataset.Camera, len(l.info.cameras))
	var failures []error
	for i, f := range l.info.cameras {
		add := l.addImages
		if f.isVideo() {
			add = l.addVideo
		}
		cameras[i].Name = f.camera
		switch err := add(ctx, &cameras[i], i); {
		case err == nil:
		case dataset.IsTransient(err):
			return nil, err
		default:
			cameras[i], failures = brokenCamera(f, len(l.table.rows), dataset.Existing(err)), append(failures, err)
			l.incomplete = cmp.Or(l.incomplete, dataset.Existing(err))
		}
	}
	if len(failures) == len(cameras) {
		return nil, failures[0]
	}
	l.faults = append(l.faults, failures...)
	return cameras, nil
}

// brokenCamera returns a camera whose every frame fails with err. Pictures need a size, so it has none if
// info.json states none.
func brokenCamera(f *feature, frames int, err error) dataset.Camera {
	camera, id := dataset.Camera{Name: f.camera}, dataset.ID("broken", err.Error())
	switch width, height := f.size(); {
	case f.isDepth():
		camera.Labels = []dataset.Label{{
			Name: string(dataset.Depth), ID: id, Frames: frames,
			Frame: func(context.Context, int) (dataset.Dense, error) { return dataset.Dense{}, err },
		}}
	case width > 0:
		camera.RGB = &dataset.Pictures{
			ID: id, Frames: frames, Width: width, Height: height,
			Still: func(context.Context, int) (dataset.File, error) { return dataset.File{}, err },
		}
	}
	return camera
}
