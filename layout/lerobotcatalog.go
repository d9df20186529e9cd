package layout

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"framefs/encode/lerobot"
	"framefs/internal/dataset"
	"framefs/internal/dataset/sampling"
	"framefs/internal/recipe"
)

// maxLeRobotEpisodes keeps the names of chunks to three digits. The loader joins them in the order of their names.
const maxLeRobotEpisodes = 1000 * lerobot.ChunkSize

// A catalog is the LeRobot dataset that the episodes make at one moment.
type catalog struct {
	*recipe.LeRobot
	view    *leRobotDir
	entries []catalogEntry // one for each episode
	modTime time.Time
}

// A catalogEntry says where an episode comes from.
type catalogEntry struct {
	path, source string
	modTime      time.Time
	losses       []error
	metadata     []string // the files of its facts
	moreSources  bool     // than its recipe names
}

// readCatalog loads every episode, and checks that they make one dataset.
func (d *leRobotDir) readCatalog(ctx context.Context) (*catalog, error) {
	outlines, err := d.readOutlines(ctx)
	if err != nil {
		return nil, err
	}
	first := outlines[0]
	c := &catalog{view: d, LeRobot: &recipe.LeRobot{Version: d.LeRobotVersion, RobotType: first.robotType, Cameras: first.cameras}}
	if err = d.checkCameras(outlines); err != nil {
		return nil, err
	}
	if c.FPS, err = d.commonRate(outlines); err != nil {
		return nil, err
	}
	if c.Columns, err = d.columns(outlines); err != nil {
		return nil, err
	}
	taskIndex, rows := map[string]int{}, 0
	for i, o := range outlines {
		e := recipe.LeRobotEpisode{Index: i, First: rows, Length: o.frames, ID: o.id, Sources: o.sources, Tracks: d.loader(o.path, o.id)}
		for _, run := range o.tasks {
			text := lerobot.ValidText(run.text)
			if _, known := taskIndex[text]; !known {
				taskIndex[text], c.Tasks = len(c.Tasks), append(c.Tasks, text)
			}
			e.Tasks = append(e.Tasks, recipe.TaskRun{Task: taskIndex[text], Rows: run.rows})
		}
		c.Episodes, c.entries, rows = append(c.Episodes, e), append(c.entries, o.catalogEntry), rows+o.frames
		if o.modTime.After(c.modTime) {
			c.modTime = o.modTime
		}
	}
	c.ID = dataset.ID(c.LeRobot)
	return c, nil
}

// describing returns the Node.Describes of a file that is made from the episodes first to end-1.
func (c *catalog) describing(first, end int) func(context.Context) (Origins, error) {
	return func(ctx context.Context) (o Origins, _ error) {
		for i := first; i < end; i++ {
			e := c.entries[i]
			if i == first || !slices.Equal(e.metadata, c.entries[i-1].metadata) { // the episodes of a dataset share theirs
				o.Files = append(o.Files, e.metadata...)
			}
			o.Places, o.Files = append(o.Places, e.source), append(o.Files, c.Episodes[i].Sources...)
			if e.moreSources {
				tracks, err := c.Episodes[i].Tracks(ctx)
				if err != nil {
					return Origins{}, err
				}
				o.Files = slices.AppendSeq(o.Files, tracks.Sources)
			}
		}
		return o, nil
	}
}

// readOutlines returns at least one outline, in the order of the dataset.
func (d *leRobotDir) readOutlines(ctx context.Context) ([]*outline, error) {
	list, err := d.list.get(ctx)
	if err != nil {
		return nil, err
	}
	if list.kept.Len() > maxLeRobotEpisodes {
		return nil, dataset.BadDataf("%d episodes are over the limit of %d in a LeRobot dataset; use --limit", list.kept.Len(), maxLeRobotEpisodes)
	}
	rows := list.kept.Numbers()
	if found, ok := list.rows.(foundRows); ok {
		sortByNumbers(rows, found)
	}
	outlines, faults := make([]*outline, len(rows)), make([]error, len(rows))
	err = d.forEach(ctx, len(rows), func(ctx context.Context, i int) error {
		at := list.rows.Path(rows[i])
		e, source, err := d.sampledAt(ctx, at, d.alignment(false))
		if err == nil {
			outlines[i], err = d.outline(ctx, at, e)
		}
		if faults[i] = err; dataset.IsTransient(err) {
			return err
		}
		if d.SkipBad {
			d.report(at, source, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(faults, func(err error) bool { return err != nil }); i >= 0 && !d.SkipBad {
		return nil, fmt.Errorf("episode %s is bad (--skip-bad leaves it out of the dataset): %w", list.rows.Path(rows[i]), faults[i])
	}
	if outlines = slices.DeleteFunc(outlines, func(o *outline) bool { return o == nil }); len(outlines) == 0 {
		return nil, dataset.BadDataf("a LeRobot dataset needs an episode, and the source has none that can be read; 'framefs check' tells what is there")
	}
	return outlines, nil
}

var digits = regexp.MustCompile(`\d+`)

// sortByNumbers puts episode_2 before episode_10. The rows of a manifest keep their order.
func sortByNumbers(rows []int, found foundRows) {
	const width = 20
	keys := make([]string, len(found))
	for _, row := range rows {
		keys[row] = digits.ReplaceAllStringFunc(found[row].path, func(n string) string { return strings.Repeat("0", max(width-len(n), 0)) + n })
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), a-b) })
}

// loader returns the Tracks of an episode, which had that ID when the catalog was read.
func (d *leRobotDir) loader(at, id string) func(context.Context) (recipe.Tracks, error) {
	return func(ctx context.Context) (recipe.Tracks, error) {
		e, _, err := d.sampledAt(ctx, at, d.alignment(false))
		if err != nil {
			return recipe.Tracks{}, err
		}
		tracks, _ := d.tracks(e)
		if tracks.ID() != id {
			return recipe.Tracks{}, fmt.Errorf("%s: %w", e.episode.Source, dataset.ErrChanged)
		}
		return tracks, nil
	}
}

// checkCameras refuses the first episode whose cameras are not those of the first.
func (d *leRobotDir) checkCameras(outlines []*outline) error {
	first := outlines[0]
	for _, o := range outlines[1:] {
		if !slices.Equal(o.cameraKeys(), first.cameraKeys()) {
			return dataset.BadDataf("episode %s has the cameras [%s], but %s has [%s], and a LeRobot dataset has the same throughout; %s",
				o.path, strings.Join(o.cameraKeys(), ", "), first.path, strings.Join(first.cameraKeys(), ", "), cameraRemedy(outlines))
		}
		for _, want := range first.cameras {
			if got := o.camera(want.Key); got.Width != want.Width || got.Height != want.Height {
				return dataset.BadDataf("camera %s is %dx%d in episode %s, but %dx%d in %s, and a LeRobot dataset has one size for each; use --resize %dx%d",
					want.Name, got.Width, got.Height, o.path, want.Width, want.Height, first.path, want.Width, want.Height)
			}
		}
	}
	return nil
}

func cameraRemedy(outlines []*outline) string {
	var common []string
	for _, camera := range outlines[0].cameras {
		everywhere := !slices.ContainsFunc(outlines, func(o *outline) bool { return o.camera(camera.Key) == nil })
		switch {
		case !everywhere && camera.Depth:
			return "use --labels none"
		case everywhere && !camera.Depth:
			common = append(common, camera.Name)
		}
	}
	filmed := func(o *outline) int { return len((&recipe.LeRobot{Cameras: o.cameras}).Filmed()) }
	switch {
	case !slices.ContainsFunc(outlines, func(o *outline) bool { return filmed(o) > len(common) }):
		return "use --labels none"
	case common != nil:
		return "use --cameras " + strings.Join(common, ",")
	}
	return "use --cameras NAME --skip-bad to keep the episodes that have one camera"
}

// commonRate returns the dataset's frames a second, or refuses the first episode that has another rate.
func (d *leRobotDir) commonRate(outlines []*outline) (int, error) {
	first, slowest := outlines[0], outlines[0].rate
	for _, o := range outlines {
		slowest = min(slowest, o.rate)
	}
	remedy := fmt.Sprintf("use --fps %d", max(int(slowest*(1+sampling.Drift)), 1))
	if d.MaxFrames != 0 {
		remedy = "use --fps N or --range in place of --max-frames"
	} else if d.Stride > 1 {
		remedy = "use --fps N in place of --stride"
	}
	for _, o := range outlines {
		switch {
		case o.fps == 0 && o.variable:
			return 0, dataset.BadDataf("episode %s has a variable frame rate, and LeRobot needs a constant one; %s", o.path, remedy)
		case o.fps == 0:
			return 0, dataset.BadDataf("episode %s has %.5g frames a second, and LeRobot needs a whole number; %s", o.path, o.rate, remedy)
		case o.fps != first.fps:
			return 0, dataset.BadDataf("episode %s has %d frames a second, but %s has %d, and a LeRobot dataset has one rate; %s",
				o.path, o.fps, first.path, first.fps, remedy)
		case o.tooLong != nil:
			return 0, o.tooLong
		}
	}
	return first.fps, nil
}
