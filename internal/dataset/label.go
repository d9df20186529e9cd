package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Label is a track of dense arrays, such as depth or flow.
type Label struct {
	Name          string // "depth", "optflow_fwd", ...
	ID            string // equal for two tracks only if their values are
	Frames        int
	Width, Height int           // of the first frame
	Sources       []TrackSource // one for each file that a frame is made from
	// Absent lists, in order, the frames that the label rightly has no values for. They have no file.
	Absent []int
	// Unit is the metres in one stored unit of depth if a layout file states them, and otherwise 0.
	Unit float64

	// Frame reads one frame. It is nil if Video is set.
	Frame func(ctx context.Context, frame int) (Dense, error)

	// Video is set for a label that is held in the first plane of a video's pictures. Whoever can decode it
	// gives a frame's plane, as uint16 of shape (H,W), to FromPlane.
	Video     *Pictures
	FromPlane func(plane Array) (Dense, error)
}

// Has reports whether one of the label's frames is not Absent.
func (l *Label) Has(frame int) bool {
	_, absent := slices.BinarySearch(l.Absent, frame)
	return !absent
}

// Cropped returns the label without what lies beyond that size, at the right and the bottom. A frame of
// another size than the label's stays as it is.
func (l *Label) Cropped(width, height int) *Label {
	cropped := *l
	cropped.ID, cropped.Width, cropped.Height = ID("cropped", l.ID, width, height), width, height
	crop := func(d Dense, err error) (Dense, error) {
		a := d.Array
		if err != nil || len(a.Shape) != 3 || a.Shape[1] != l.Height || a.Shape[2] != l.Width || !a.DType.Numeric() {
			return d, err
		}
		d.Array = Array{DType: a.DType, Shape: []int{a.Shape[0], height, width}}
		d.Array.Data = make([]byte, 0, d.Array.Len()*a.DType.Size())
		for c := range a.Shape[0] {
			for y := range height {
				d.Array.Data = append(d.Array.Data, a.Row(c).Row(y).Data[:width*a.DType.Size()]...)
			}
		}
		return d, nil
	}
	if l.Video != nil {
		cropped.FromPlane = func(plane Array) (Dense, error) { return crop(l.FromPlane(plane)) }
	} else {
		cropped.Frame = func(ctx context.Context, frame int) (Dense, error) { return crop(l.Frame(ctx, frame)) }
	}
	return &cropped
}

// Dense is one frame of a label. With neither Coding nor Foreign, Array holds the values themselves:
// metres, pixels or class numbers.
type Dense struct {
	Array Array // (C,H,W)
	// Coding turns the codes in Array into values. Depth in millimetres has one too.
	Coding *Coding
	// HasInfo is set if Coding is the encode_info of the frame's file, and not a convention of its format.
	HasInfo bool
	// Factor is the part of Coding's scale that is the frame's own, and stays if the unit is replaced. 0 means 1.
	Factor float64
	// Foreign is another writer's encode_info, as an npz holds it. Array then has that writer's codes,
	// whose meaning is not known.
	Foreign *Array
}

// A Coding is our own encode_info: value = code × Scale + Offset.
type Coding struct {
	Bits          int
	Scale, Offset float64
}

// EncodeInfo is the name under which a label's file holds its Coding, or another writer's.
const EncodeInfo = "encode_info"

// A zarr that framefs writes with another writer's encode_info says so in the attribute ForeignInfoMark
// of its top group, and says whether all frames have the same.
const (
	ForeignInfoMark    = "foreign_encode_info"
	ForeignInfoShared  = "shared"
	ForeignInfoStacked = "stacked"
)

// Values returns what the frame stands for, in C order. They are not to be modified.
func (d Dense) Values() []float64 {
	codes := Values[float64](d.Array)
	if d.Coding == nil {
		return codes
	}
	values := codes
	if d.Array.DType == Float64 {
		values = make([]float64, len(codes))
	}
	for i, code := range codes {
		// The conversion forbids a fused multiply-add, whose result would differ from numpy's.
		values[i] = float64(code*d.Coding.Scale) + d.Coding.Offset
	}
	return values
}

// A LabelKind is the start of a label's name, which says what its values mean.
type LabelKind string

const (
	Depth    LabelKind = "depth"
	Flow     LabelKind = "optflow"
	Mask     LabelKind = "mask"
	Semantic LabelKind = "semantic"
)

// KindOf returns the kind of the label of that name, or "" if it is of none.
func KindOf(label string) LabelKind {
	for _, kind := range []LabelKind{Depth, Flow, Mask, Semantic} {
		if strings.HasPrefix(label, string(kind)) {
			return kind
		}
	}
	return ""
}

// IsBetweenFrames reports whether a label tells of two neighbouring frames, as flow and its mask do. It is
// then complete with one frame fewer than its pictures.
func IsBetweenFrames(label string) bool {
	return KindOf(strings.TrimPrefix(label, string(Mask)+"_")) == Flow
}

// Lowdim is a track of small named values, such as poses and actions.
type Lowdim struct {
	ID      string // equal for two tracks only if their values are
	Frames  int
	Sources []TrackSource // one for each file that a frame takes values from
	Shared  bool          // the episode's other cameras have the same values, but for "camera"

	// Frame reads the values of one frame. The result is not to be modified.
	Frame func(ctx context.Context, frame int) ([]Field, error)
}

// The lowdim values that describe a camera.
const (
	Intrinsics = "intrinsics"
	Extrinsics = "extrinsics"
)

// CheckCalibration says why one frame's intrinsics or extrinsics are not valid, or returns nil.
func CheckCalibration(f Field) error {
	if !f.Value.DType.Numeric() {
		return fmt.Errorf("%s are not numbers", f.Name)
	}
	zero := true
	for _, v := range Values[float64](f.Value) {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Errorf("%s are not finite", f.Name)
		}
		zero = zero && v == 0
	}
	if zero {
		return fmt.Errorf("%s are all zero", f.Name)
	}
	return nil
}
