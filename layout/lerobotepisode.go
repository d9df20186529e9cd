package layout

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"framefs/encode/lerobot"
	"framefs/internal/dataset"
	"framefs/internal/dataset/sampling"
	"framefs/internal/recipe"
)

// An outline is what a catalog needs to know of one episode.
type outline struct {
	catalogEntry
	id      string // of its tracks
	sources []string
	frames  int

	rate     float64
	fps      int   // the whole rate that it is shown at, or 0 if none fits
	variable bool  // its frames are not evenly spaced
	tooLong  error // for the version

	robotType string
	cameras   []recipe.Camera
	values    []value
	tasks     []taskRun
}

// A taskRun is consecutive rows that have one task.
type taskRun struct {
	text string
	rows int
}

func (o *outline) camera(key string) *recipe.Camera {
	if i := slices.IndexFunc(o.cameras, func(c recipe.Camera) bool { return c.Key == key }); i >= 0 {
		return &o.cameras[i]
	}
	return nil
}

// cameraKeys returns the names of the cameras' features, sorted and without their prefix.
func (o *outline) cameraKeys() (keys []string) {
	for _, camera := range o.cameras {
		keys = append(keys, strings.TrimPrefix(camera.Key, lerobot.CameraPrefix))
	}
	slices.Sort(keys)
	return keys
}

// showsLabel reports whether a label becomes a feature. Depth lies in the data files, all of which the loader reads
// at its start, so it has to be asked for.
func (d *leRobotDir) showsLabel(name string) bool {
	return name == string(dataset.Depth) && d.LeRobotVersion == recipe.LeRobotV3 && slices.Contains(d.Labels, name)
}

// tracks returns the tracks that the view shows, cut to the length of the shortest.
func (d *leRobotDir) tracks(e *sampledEpisode) (_ recipe.Tracks, frames int) {
	frames, longest := math.MaxInt, 0
	for _, camera := range e.cameras {
		for _, track := range camera.tracks() {
			if track.name == rgbName || track.name == lowdimName || d.showsLabel(track.name) {
				frames, longest = min(frames, track.frames), max(longest, track.frames)
			}
		}
	}
	if frames = min(frames, longest); frames < longest {
		d.warn(topicCut, "the tracks of %s have from %d to %d frames, and a LeRobot episode ends with its shortest", e.episode.Source, frames, longest)
	}
	rows := e.sample.Frames.Pick(dataset.All(frames))
	t := recipe.Tracks{Pictures: map[string]recipe.FrameSelection{}, Depth: map[string]recipe.LabelSelection{}, Lowdim: map[string]recipe.LowdimSelection{}}
	for _, camera := range e.cameras {
		if camera.pictures != nil {
			s := camera.pictures.FrameSelection
			s.Frames = rows
			t.Pictures[camera.name] = s
		}
		for _, s := range camera.labels {
			if s.Frames = rows; d.showsLabel(s.Label.Name) {
				t.Depth[camera.name] = s
			}
		}
		if camera.lowdim != nil {
			s := *camera.lowdim
			s.Frames = rows
			t.Lowdim[camera.name] = s
		}
	}
	return t, frames
}

func (d *leRobotDir) outline(ctx context.Context, at string, e *sampledEpisode) (_ *outline, err error) {
	episode := e.episode
	if episode.Incomplete != nil && d.Cameras == nil && d.Range == (Range{}) { // those flags may leave out what it lacks
		return nil, episode.Incomplete
	}
	tracks, frames := d.tracks(e)
	if frames == 0 {
		return nil, dataset.BadDataf("%s has no frame that all its pictures and lowdim share", episode.Source)
	}
	o := &outline{
		catalogEntry: catalogEntry{path: at, source: episode.Source, modTime: episode.ModTime, losses: episode.Losses(), metadata: metadataFiles(episode)},
		id:           tracks.ID(), frames: frames, robotType: episode.RobotType,
	}
	d.outlineRate(o, e)
	if err := d.outlineCameras(o, e, tracks); err != nil {
		return nil, err
	}
	if o.values, err = readValues(ctx, e, tracks); err != nil {
		return nil, err
	}
	if o.tasks, err = d.readTasks(ctx, o, e, tracks); err != nil {
		return nil, err
	}
	o.sources, o.moreSources = sourcesOf(episode, tracks)
	d.warnOfEpisode(ctx, e)
	return o, nil
}

// keptSources is how many files of an episode its outline names. One with a file a frame has more.
const keptSources = 32

// sourcesOf returns the files of an episode's caption and tracks, each once, or the first of them if there are more.
func sourcesOf(episode *dataset.Episode, tracks recipe.Tracks) (sources []string, more bool) {
	sources = slices.Collect(caption(episode).Sources)
	for source := range tracks.Sources {
		if slices.Contains(sources, source) {
			continue
		} else if len(sources) == keptSources {
			return sources, true
		}
		sources = append(sources, source)
	}
	return sources, false
}

// outlineRate finds the whole rate at which no frame is shown at the time of another, but for a drift.
func (d *leRobotDir) outlineRate(o *outline, e *sampledEpisode) {
	o.rate = e.sample.Rate
	fps, fits := sampling.WholeRate(o.rate)
	if times := e.timeline.Times; times != nil && d.FPS == 0 {
		clock := frameClock{e.sample.Frames, times, e.timeline.Rate}
		for i := range o.frames {
			o.variable = o.variable || math.Abs((clock.at(i)-clock.at(0))*float64(fps)-float64(i)) > 0.5+sampling.Drift*float64(i)
		}
		fits = !o.variable
	}
	if !fits {
		return
	}
	if o.fps = fps; math.Abs(o.rate-float64(fps)) > 1e-6 {
		d.warn(topicRetimed, "%s has %.5g frames a second, and LeRobot needs a whole number, so the same frames are shown at %d", o.source, o.rate, fps)
	}
	if first := e.firstPictures(); e.episode.Rate == 0 && (first == nil || first.Pictures.Rate == 0) && d.SourceFPS == DefaultOptions().SourceFPS {
		d.warn(topicNoRate, "%s states no frame rate, so it is taken to be %v; if that is wrong, give --source-fps", o.source, d.SourceFPS)
	}
	if rows := lerobot.LongestV2Episode(o.frames, fps); rows < o.frames && d.LeRobotVersion == recipe.LeRobotV2 {
		o.tooLong = dataset.BadDataf("episode %s lasts %d s, and at %d frames a second the loader of v2.1 refuses times beyond %d s; "+
			"use --range %d:%d, or --lerobot-version v3.0", o.path, o.frames/fps, fps, rows/fps, d.Range.Start, e.sample.Frames.At(rows-1))
	}
}

func (d *leRobotDir) outlineCameras(o *outline, e *sampledEpisode, tracks recipe.Tracks) error {
	for _, camera := range e.cameras {
		key := lerobot.CameraPrefix + camera.name
		if s, ok := tracks.Pictures[camera.name]; ok {
			if rate := camera.pictures.rate; math.Abs(rate/o.rate-1) > 0.1 {
				return dataset.BadDataf("%s: camera %s has %.5g frames a second, and the episode %.5g; leave one out with --cameras", o.source, camera.name, rate, o.rate)
			}
			if frame, ok := firstLacking(s); ok {
				return dataset.BadDataf("%s: camera %s has no good picture for frame %d; leave that out with --cameras or --range", o.source, camera.name, frame)
			}
			c := recipe.Camera{Key: key, Name: camera.name, Width: s.Geometry.Crop.Dx(), Height: s.Geometry.Crop.Dy()}
			d.describeVideo(&c, s, cmp.Or(o.fps, 1))
			o.cameras, key = append(o.cameras, c), key+"_depth"
		}
		if s, ok := tracks.Depth[camera.name]; ok {
			o.cameras = append(o.cameras, recipe.Camera{Key: key, Name: camera.name, Width: s.Geometry.Crop.Dx(), Height: s.Geometry.Crop.Dy(), Depth: true})
		}
		for _, s := range camera.labels {
			d.warnOfLabel(s.Label.Name, o.source)
		}
	}
	if keys := o.cameraKeys(); len(slices.Compact(slices.Clone(keys))) < len(keys) {
		return dataset.BadDataf("%s: two of its cameras and their depth would share a name; leave one out with --cameras", o.source)
	}
	return nil
}

// firstLacking returns the first frame selected that is known to have no picture, or a damaged one. Training would
// fail on it, but perhaps only after hours.
func firstLacking(s recipe.FrameSelection) (frame int, ok bool) {
	p := s.Pictures
	if p.Absent == nil && (p.Video == nil || p.Video.Matches == nil && p.Video.Damage == "") {
		return 0, false
	}
	for _, frame := range s.Frames.Numbers() {
		if !p.Has(frame) {
			return frame, true
		}
		if p.Video != nil {
			n, err := p.Video.At(frame)
			if _, damaged := slices.BinarySearch(p.Video.Info.Damaged, int32(n)); damaged || err != nil {
				return frame, true
			}
		}
	}
	return 0, false
}

func (d *leRobotDir) warnOfLabel(name, source string) {
	switch {
	case d.showsLabel(name):
	case name != string(dataset.Depth):
		d.warn(topicNoLabel, "LeRobot has no place for labels such as %s in %s, so they are left out", name, source)
	case d.LeRobotVersion == recipe.LeRobotV2:
		d.warn(topicNoDepth, "LeRobot v2.1 has no depth, so that of %s is left out; --lerobot-version v3.0 --labels depth keeps it", source)
	default:
		d.warn(topicNoDepth, "the depth of %s is left out; --labels depth puts it in the data files, which the loader reads whole at its start", source)
	}
}

// readTasks returns the task of each row: the one that the source states for it, else the caption, --task or the episode's name.
func (d *leRobotDir) readTasks(ctx context.Context, o *outline, e *sampledEpisode, tracks recipe.Tracks) (runs []taskRun, err error) {
	const maxCaption = 1 << 20
	var text []byte
	if file, ok := caption(e.episode).(recipe.Copy); ok && file.File.Size > maxCaption {
		return nil, dataset.BadDataf("%s is over the limit of 1 MiB for a task; shorten it", file.File.Name)
	} else if ok {
		if text, err = file.File.ReadAll(ctx); err != nil {
			return nil, err
		}
	}
	usual, at := cmp.Or(strings.TrimSpace(string(text)), d.Task, e.episode.Name), slices.IndexFunc(o.values, isTask)
	for i := range o.frames {
		task, frame := "", e.sample.Frames.At(i)
		if frame < len(e.episode.Tasks) {
			task = e.episode.Tasks[frame]
		} else if at >= 0 {
			fields, err := tracks.Lowdim[o.values[at].Camera].Lowdim.Frame(ctx, frame)
			if err != nil {
				return nil, err
			}
			value, _ := dataset.FindField(lerobot.Flatten(fields), taskName)
			task = strings.Join(value.Strings(), "\n")
		}
		if task = cmp.Or(task, usual); len(runs) == 0 || runs[len(runs)-1].text != task {
			runs = append(runs, taskRun{text: task})
		}
		runs[len(runs)-1].rows++
	}
	return runs, nil
}
