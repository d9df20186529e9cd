package dataset

import "context"

// A Label is a track of dense arrays, such as depth or flow.
type Label struct {
	Name          string // "depth", "optflow_fwd", ...
	ID            string // equal for two tracks only if their values are
	Frames        int
	Width, Height int // of the first frame

	// Frame reads one frame, of shape (C,H,W).
	Frame func(ctx context.Context, frame int) (Array, error)
}

// Lowdim is a track of small named values, such as poses and actions.
type Lowdim struct {
	ID     string // equal for two tracks only if their values are
	Frames int

	// Frame reads the values of one frame.
	Frame func(ctx context.Context, frame int) ([]Field, error)
}

// A Field is a named array.
type Field struct {
	Name  string
	Value Array
}
