// Package check looks through sources for what would fail or mislead a training job: unreadable
// videos, tracks of unequal length, and labels that are not finite or are misshapen.
package check

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"framefs/dataset"
)

// A Kind is the class of a Finding.
type Kind string

const (
	Unreadable    Kind = "unreadable"     // an episode, a file or a frame of a label cannot be read
	Damaged       Kind = "damaged"        // part of a video, a shard or an episode is lost
	UnequalLength Kind = "unequal_length" // the tracks of an episode differ in length
	NonFinite     Kind = "non_finite"     // a label holds NaN or infinity
	Misshapen     Kind = "misshapen"      // a label has the wrong shape, or more than one
	Calibration   Kind = "calibration"    // intrinsics or extrinsics are all zero or not finite
)

// A Finding is one fault.
type Finding struct {
	Path    string `json:"path"`   // of the episode or the file in a view; "" if it has none
	Source  string `json:"source"` // the file or folder that it comes from
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
}

// A Report is the result of a check.
type Report struct {
	Episodes int       `json:"episodes"`
	Frames   int       `json:"frames"` // pictures, over all cameras
	Findings []Finding `json:"findings"`
}

// A Decoder decodes pictures, to see whether they can be. It is safe for concurrent use.
type Decoder interface {
	// Verify decodes a track, and returns the frames that cannot be made.
	Verify(ctx context.Context, video dataset.Video, frames int) (bad []int, err error)
	// Still decodes one frame of a track of image files.
	Still(ctx context.Context, pictures *dataset.Pictures, frame int) error
}

// A Checker makes one check. Only Prober and Threads are required.
type Checker struct {
	Prober  dataset.Prober
	Decoder Decoder // makes the check deep
	Threads int
	// Wants picks the paths to check, so that several machines can share the work.
	Wants func(path string) bool
	// Checked is called after each episode, from any goroutine.
	Checked func()

	mu     sync.Mutex
	report Report
	faults []Finding
}

// Fault takes the faults that the sources tell of while they are read. It is safe for concurrent use.
func (c *Checker) Fault(source string, fault error) {
	if c.wants(path.Base(source)) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.faults = append(c.faults, Finding{Source: source, Kind: Damaged, Message: fault.Error()})
	}
}

func (c *Checker) wants(path string) bool { return c.Wants == nil || c.Wants(path) }

// Run checks everything below root. It fails only if root cannot be listed or ctx ends. The findings
// are in the order of their paths.
func (c *Checker) Run(ctx context.Context, root dataset.Folder) (Report, error) {
	var work errgroup.Group
	work.SetLimit(c.Threads)
	err := c.walk(ctx, &work, root, "")
	_ = work.Wait() // what fails is a finding
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return Report{}, err
	}

	// An episode's faults come both ways, and only its own findings have its path.
	told := map[string]bool{}
	for _, f := range c.report.Findings {
		told[f.Message] = true
	}
	faults := slices.DeleteFunc(c.faults, func(f Finding) bool { return told[f.Message] })
	slices.SortFunc(faults, func(a, b Finding) int { return strings.Compare(a.Message, b.Message) })
	c.report.Findings = append(append([]Finding{}, faults...), c.report.Findings...)
	slices.SortStableFunc(c.report.Findings, func(a, b Finding) int { return strings.Compare(a.Path, b.Path) })
	return c.report, nil
}

func (c *Checker) walk(ctx context.Context, work *errgroup.Group, folder dataset.Folder, at string) error {
	listing, err := folder.List(ctx)
	for i := 0; err == nil && i < listing.Len() && ctx.Err() == nil; i++ {
		item := listing.At(i)
		s := &subject{Checker: c, path: path.Join(at, item.Name)}
		if !item.Dir && !c.wants(s.path) {
			continue
		}
		entry, err := folder.Lookup(ctx, item.Name)
		if s.source = entry.Source; err == nil && entry.Folder != nil {
			err = c.walk(ctx, work, entry.Folder, s.path)
		}
		switch {
		case !c.wants(s.path):
		case err != nil:
			s.add(Unreadable, "%v", err)
		case entry.Folder == nil:
			work.Go(func() error {
				s.entry(ctx, entry)
				return nil
			})
		}
	}
	return err
}
