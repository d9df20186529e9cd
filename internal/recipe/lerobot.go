package recipe

import (
	"context"
	"slices"

	"framefs/internal/dataset"
)

// The versions of LeRobot's format that are written.
const (
	LeRobotV2 = "v2.1"
	LeRobotV3 = "v3.0"
)

// Text is the DType of a Column of strings.
const Text dataset.DType = "<U1"

// A LeRobot is a dataset in LeRobot's format. It holds no tracks, so it stays small however long the episodes are.
type LeRobot struct {
	Version   string
	FPS       int
	RobotType string
	Cameras   []Camera
	Columns   []Column
	Tasks     []string
	Episodes  []LeRobotEpisode

	ID string `json:"-"` // of all the above
}

// A Camera is a feature of pictures: a video, or depth in the data files.
type Camera struct {
	Key           string // of the feature
	Name          string // in the source
	Width, Height int
	Depth         bool

	Codec, PixelFormat string // of the first episode's video
	Audio              bool
}

// A Column is a feature that is made of lowdim values, end to end.
type Column struct {
	Key   string
	DType dataset.DType
	Shape []int    // empty for a single element
	Names []string // of its elements, or nil
	Parts []Part
}

// A Part is one lowdim value of a camera.
type Part struct {
	Camera, Name string
	Len          int
}

// A LeRobotEpisode is the rows of one episode.
type LeRobotEpisode struct {
	Index         int
	First, Length int // of its rows, among those of the dataset
	Tasks         []TaskRun

	ID      string                                // of its tracks
	Tracks  func(context.Context) (Tracks, error) `json:"-"`
	Sources []string                              `json:"-"` // only the first few, if it has a file a frame
}

// A TaskRun is consecutive rows that have one task.
type TaskRun struct{ Task, Rows int }

// Tracks are the tracks of an episode by their cameras' names. All have the same number of frames.
type Tracks struct {
	Pictures map[string]FrameSelection
	Depth    map[string]LabelSelection
	Lowdim   map[string]LowdimSelection
}

// ID is equal for two Tracks only if their values are.
func (t Tracks) ID() string {
	ids := map[string]any{}
	for camera, s := range t.Pictures {
		ids["rgb/"+camera] = s.id()
	}
	for camera, s := range t.Depth {
		ids["depth/"+camera] = []any{s.id(), s.Frames}
	}
	for camera, s := range t.Lowdim {
		ids["lowdim/"+camera] = []any{s.id(), s.Frames}
	}
	return dataset.ID(ids)
}

// Sources yields the file of each frame of each track, in no fixed order.
func (t Tracks) Sources(yield func(string) bool) {
	each := untilStopped(yield)
	for _, s := range t.Pictures {
		s.Sources(each)
	}
	for _, s := range t.Depth {
		s.Sources(each)
	}
	for _, s := range t.Lowdim {
		s.Sources(each)
	}
}

// Frames is the number of rows in the dataset.
func (d *LeRobot) Frames() int {
	last := d.Episodes[len(d.Episodes)-1]
	return last.First + last.Length
}

// Filmed returns the cameras that have videos, and Depth the others.
func (d *LeRobot) Filmed() []Camera {
	return slices.DeleteFunc(slices.Clone(d.Cameras), func(c Camera) bool { return c.Depth })
}

func (d *LeRobot) Depth() []Camera {
	return slices.DeleteFunc(slices.Clone(d.Cameras), func(c Camera) bool { return !c.Depth })
}

func (d *LeRobot) Sources(yield func(string) bool) {
	for _, e := range d.Episodes {
		for _, source := range e.Sources {
			if !yield(source) {
				return
			}
		}
	}
}

// LeRobotData is the Parquet file of one episode.
type LeRobotData struct {
	Dataset *LeRobot
	Episode LeRobotEpisode
}

// Key leaves out the other episodes, so that one more at the end changes no earlier file.
func (x LeRobotData) Key() string {
	return dataset.ID("lerobot data", x.Dataset.FPS, x.Dataset.Columns, x.Dataset.Depth(), x.Episode)
}

func (x LeRobotData) Sources(yield func(string) bool) { slices.Values(x.Episode.Sources)(yield) }

// LeRobotEpisodes has a row for each episode, with its statistics: Parquet in v3.0, and JSON lines in v2.1.
type LeRobotEpisodes struct{ *LeRobot }

func (x LeRobotEpisodes) Key() string { return dataset.ID("lerobot episodes", x.ID) }

// LeRobotStats is the statistics of the whole dataset, as JSON.
type LeRobotStats struct{ *LeRobot }

func (x LeRobotStats) Key() string { return dataset.ID("lerobot stats", x.ID) }
