package recipe

import "framefs/internal/dataset"

// These methods name the files that each recipe reads. A recipe that embeds a selection inherits its method.

func (Bytes) Sources(func(string) bool) {}
func (Array) Sources(func(string) bool) {}

func (c Copy) Sources(yield func(string) bool) { yield(c.File.Name) }

func (s Sound) Sources(yield func(string) bool) { yield(s.Video.File.Name) }

func (s Shard) Sources(yield func(string) bool) {
	for _, member := range s.Members {
		for source := range member.Recipe.Sources {
			if !yield(source) {
				return
			}
		}
	}
}

func (s FrameSelection) Sources(yield func(string) bool) {
	picturesSources(s.Pictures, s.Frames, yield)
}
func (s LabelSelection) Sources(yield func(string) bool) {
	trackSources(s.Label.Sources, s.Frames, yield)
}
func (s LowdimSelection) Sources(yield func(string) bool) {
	trackSources(s.Lowdim.Sources, s.Frames, yield)
}

func (f Frame) Sources(yield func(string) bool) {
	picturesSources(f.Sequence.Pictures, only(f.Number()), yield)
}

func (f LabelFrame) Sources(yield func(string) bool) {
	trackSources(f.Label.Sources, only(f.Frames.At(f.Index)), yield)
}

func (f LowdimFrame) Sources(yield func(string) bool) {
	trackSources(f.Lowdim.Sources, only(f.Frames.At(f.Index)), yield)
}

// untilStopped lets several sequences share one yield, which must not be called once it has returned false.
func untilStopped(yield func(string) bool) func(string) bool {
	more := true
	return func(source string) bool {
		more = more && yield(source)
		return more
	}
}

func only(frame int) dataset.Selection { return dataset.Span(frame, frame+1, 1) }

func picturesSources(p *dataset.Pictures, frames dataset.Selection, yield func(string) bool) {
	if p.Video != nil {
		yield(p.Video.File.Name)
		return
	}
	trackSources([]dataset.TrackSource{p.Source}, frames, yield)
}

// trackSources names a file once for a run of frames that it holds.
func trackSources(sources []dataset.TrackSource, frames dataset.Selection, yield func(string) bool) {
	last := ""
	for _, source := range sources {
		for i := 0; source != nil && i < frames.Len(); i++ {
			name := source(frames.At(i))
			if name != last && !yield(name) {
				return
			}
			last = name
		}
	}
}
