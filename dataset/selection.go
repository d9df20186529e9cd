package dataset

import "image"

// A Selection names frames of a track, in the order that a view shows them. The numbers never fall.
// They are those of List or, if that is nil, Count numbers from First, Step apart.
type Selection struct {
	First, Step, Count int
	List               []int
}

// All selects every frame of a track of n.
func All(n int) Selection { return Selection{Step: 1, Count: n} }

// Len is the number of frames selected.
func (s Selection) Len() int {
	if s.List != nil {
		return len(s.List)
	}
	return s.Count
}

// At is the track's number for the i-th frame selected.
func (s Selection) At(i int) int {
	if s.List != nil {
		return s.List[i]
	}
	return s.First + i*s.Step
}

// A Geometry says how an upright picture is sized: it is scaled to Width by Height, which may be
// its own size, and Crop is then cut from the result.
type Geometry struct {
	Width, Height int
	Crop          image.Rectangle
}

// Whole is the Geometry that leaves a picture of that size as it is.
func Whole(width, height int) Geometry {
	return Geometry{Width: width, Height: height, Crop: image.Rect(0, 0, width, height)}
}
