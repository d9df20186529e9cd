package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A Storage is one of the two forms of the unified layout.
type Storage string

const (
	StorageFrames Storage = "frames"
	StorageVideos Storage = "videos"
)

// An Episode is one recording: cameras whose tracks belong together by frame number.
type Episode struct {
	Name    string // the last element of its path
	Source  string // the file or folder that it comes from, for messages
	ModTime time.Time
	Cameras []Camera
	Rate    float64 // frames a second, or 0 if the source states none
	// Numbers are the rising numbers that the source gives its frames, or nil if frame i has the number i.
	Numbers []int

	// RobotType is the kind of robot that was recorded, or "". Names has, for some lowdim values, the names
	// of their elements, such as the joints. It is not to be modified.
	RobotType string
	Names     map[string][]string
	// Tasks has the task of each frame, if the format states them. It is not to be modified.
	Tasks []string

	// DescribedBy names the files that it takes facts from, beside its tracks, such as a dataset's list of tasks.
	// Only those who may read them may read the episode. It is not to be modified.
	DescribedBy []string

	// Extras are shown beside the tracks as they are: caption.txt, sample.json, pose.npy.
	Extras []Entry

	// Faults are what was found wrong in loading it, each of which fails only some of its files.
	Faults []error
	// Incomplete is the one of them, if any, for which --skip-bad takes the episode for a bad one.
	Incomplete error

	// Metadata and Storage are set if the source is in the unified layout already. Metadata is a JSON
	// object in UTF-8, though it may hold the NaN and Infinity that Python writes.
	Metadata *File
	Storage  Storage

	// Calibration checks the intrinsics and extrinsics, and reports those that are not valid. The
	// first call reads all lowdim. It is nil if no camera has any.
	Calibration func(ctx context.Context) (Calibration, error)
}

// Losses returns the faults for which the episode lacks something that was recorded.
func (e *Episode) Losses() (losses []error) {
	for _, fault := range e.Faults {
		if !errors.Is(fault, ErrCaution) {
			losses = append(losses, fault)
		}
	}
	for _, camera := range e.Cameras {
		if rgb := camera.RGB; rgb != nil && rgb.Damage() != "" {
			losses = append(losses, fmt.Errorf("%s: %s", rgb.Video.File.Name, rgb.Damage()))
		}
	}
	return losses
}

// Bytes is about how much memory the episode keeps alive. It may be called on nil.
func (e *Episode) Bytes() int {
	const (
		perEpisode = 2048
		perFile    = 512 // a track of numbered files describes each
		perTime    = 8
	)
	if e == nil {
		return perEpisode
	}
	size := perEpisode + perFile*len(e.Extras)
	for _, camera := range e.Cameras {
		if rgb := camera.RGB; rgb != nil && rgb.Video != nil {
			size += perTime * len(rgb.Times)
		} else if rgb != nil {
			size += perFile * rgb.Frames
		}
		for _, label := range camera.Labels {
			size += perFile * label.Frames
		}
		if camera.Lowdim != nil {
			size += perFile * camera.Lowdim.Frames
		}
	}
	return size
}

// NumbersOf returns the source's own numbers for some frames. Past the end of Numbers they count on.
func (e *Episode) NumbersOf(frames Selection) Selection {
	if e.Numbers == nil {
		return frames
	}
	numbers, last := frames.Numbers(), len(e.Numbers)-1
	for i, frame := range numbers {
		numbers[i] = e.Numbers[min(frame, last)] + max(frame-last, 0)
	}
	return Selection{List: numbers}
}

// Calibration says which of "intrinsics" and "extrinsics" belong among an episode's labels. One that
// no frame has is in neither field.
type Calibration struct {
	Valid   []string
	Invalid map[string]error // why: it is all zero or not finite, in some frame of some camera
}

// A Camera holds the tracks of one point of view. Any of them may be absent.
type Camera struct {
	Name   string
	RGB    *Pictures
	Labels []Label
	Lowdim *Lowdim

	// Stored has, under "rgb", "lowdim" or a label's name, the tracks whose files may pass through.
	Stored map[string]Stored
}

// Stored gives the files that hold a track as the unified layout does. A view that wants this
// format, and changes nothing in them, serves them byte for byte. One of Whole and Frame is set.
type Stored struct {
	Ext   string                                             // "mp4", "zarr", "npz", "jpg" or "png"
	Whole *File                                              // the track's file in videos/
	Frame func(ctx context.Context, frame int) (File, error) // a frame's file in frames/

	// Turned is set for pictures. It reports whether a frame's file has a tag that turns or mirrors it.
	// Most readers ignore the tag, so such a file does not pass through.
	Turned func(ctx context.Context, frame int) (bool, error)
	// DepthFormat is set for PNGs of depth. It returns the --depth-format that a frame's file is in, or "".
	DepthFormat func(ctx context.Context, frame int) (string, error)
}

// Pictures is a track of colour pictures of one size. Exactly one of Video, Still and Array is set.
type Pictures struct {
	ID            string // equal for two tracks only if their pictures are
	Frames        int
	Width, Height int       // upright
	Rate          float64   // frames a second, or 0 if the source states none
	Times         []float64 // rising seconds of each frame, from any origin; nil if only Rate is known

	Source TrackSource // not needed for a Video

	Video *Video
	// Still returns the image file of a frame.
	Still func(ctx context.Context, frame int) (File, error)
	// Array returns a frame as uint8 RGB of shape (H,W,3).
	Array func(ctx context.Context, frame int) (Array, error)

	// BGR says that the stored pictures have red and blue swapped, and Turn what makes them upright. The renderer
	// applies both.
	BGR  bool
	Turn Turn

	// Absent lists, in order, the frames that the camera rightly has no picture for. They have no file.
	Absent []int
}

// Has reports whether one of the frames is not Absent.
func (p *Pictures) Has(frame int) bool {
	_, absent := slices.BinarySearch(p.Absent, frame)
	return !absent
}

// A TrackSource names the file or folder that holds a frame of a track, whose mode says who may read
// the frame. It may be nil if that is the Source of the episode.
type TrackSource func(frame int) string

// AllIn returns the TrackSource of a track that one file holds.
func AllIn(name string) TrackSource { return func(int) string { return name } }

// A Prober looks inside media files for the sources. It is safe for concurrent use.
type Prober interface {
	// Video describes the video streams of a file: at least one, or an error. A still image is a
	// stream of one frame. Results are cached.
	Video(ctx context.Context, file File) ([]VideoInfo, error)
}
