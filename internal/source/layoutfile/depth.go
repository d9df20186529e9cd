package layoutfile

import (
	"cmp"
	"context"
	"math"
	"slices"

	"framefs/internal/dataset"
)

// A conversion makes stored depth into metres along the camera's axis, at the pixels of its pictures.
type conversion struct {
	*options
	name  string
	scale *value // nil if there is none, as for the next two
	// own are the intrinsics of the depth itself, and camera those of the pictures.
	own, camera   *value
	width, height int // of the pictures
}

func (l *loader) toMetres(ctx context.Context, t located, camera *dataset.Camera, label *dataset.Label) (err error) {
	c := conversion{options: t.options, name: t.name, width: label.Width, height: label.Height}
	label.Unit = t.unit
	usesFrame := t.scale != nil || t.intrinsics != nil || t.radial
	if !usesFrame && t.unit == 0 && t.invalid == nil {
		return nil
	} else if usesFrame && label.Video != nil {
		return dataset.BadDataf("%s: scale, radial and intrinsics do not apply to depth in a video; save it as images", t.place)
	}
	if c.scale, err = l.needed(ctx, t.scale, camera.Name); err != nil {
		return err
	}
	if c.own, err = l.needed(ctx, t.intrinsics, camera.Name); err != nil {
		return err
	}
	if c.own != nil || t.radial {
		i := slices.IndexFunc(l.values[camera.Name], func(v value) bool { return v.name == dataset.Intrinsics })
		if i < 0 || camera.RGB == nil {
			return dataset.BadDataf("%s: it needs the pictures and the intrinsics of the camera %s; add those tracks", t.place, camera.Name)
		}
		c.camera, c.width, c.height = &l.values[camera.Name][i], camera.RGB.Width, camera.RGB.Height
	}
	for _, v := range []*value{c.scale, c.own, c.camera} {
		if v != nil {
			label.ID, label.Sources = dataset.ID(label.ID, v.id, c.width, c.height), append(label.Sources, v.source)
		}
	}
	if c.own != nil && label.Width > 0 {
		label.Width, label.Height = c.width, c.height
	}
	amend(label, c.apply)
	return nil
}

// needed loads a value without which depth would be wrong. It returns nil if there is no such rule.
func (l *loader) needed(ctx context.Context, r *rule, camera string) (*value, error) {
	if r == nil {
		return nil, nil
	}
	c, matches, err := l.find(ctx, l.address, r, camera, 0)
	if err != nil {
		return nil, err
	}
	v, err := l.loadValue(ctx, located{r, c, camera, matches})
	return &v, err
}

func (c conversion) apply(ctx context.Context, frame int, d dataset.Dense) (dataset.Dense, error) {
	d.Array = withoutInvalid(d.Array, c.invalid)
	factor := 1.0
	if c.scale != nil {
		scale, err := c.scale.numbers(ctx, frame)
		if err != nil {
			return d, err
		} else if len(scale) != 1 || !(scale[0] > 0) {
			return d, dataset.BadDataf("the scale of %s at frame %d is %v; give one positive number", c.name, frame, scale)
		}
		factor = scale[0]
	}
	if d.Coding != nil {
		d.Coding = &dataset.Coding{Bits: d.Coding.Bits, Scale: cmp.Or(c.unit, d.Coding.Scale) * factor, Offset: d.Coding.Offset}
		d.Factor = factor
	} else if factor *= cmp.Or(c.unit, 1); factor != 1 {
		d.Array = dataset.ArrayOf(times(d.Values(), factor), d.Array.Shape...)
	}
	if c.camera == nil {
		return d, nil
	}
	k, err := c.camera.numbers(ctx, frame)
	if err != nil {
		return d, err
	}
	lens := pinholeOf(k)
	if c.own != nil {
		if k, err = c.own.numbers(ctx, frame); err != nil {
			return d, err
		}
		d.Array = register(d.Array, pinholeOf(k), lens, c.width, c.height)
	}
	if c.radial {
		d = alongAxis(d, lens, c.width, c.height)
	}
	return d, nil
}

func times(values []float64, factor float64) []float64 {
	scaled := make([]float64, len(values))
	for i, v := range values {
		scaled[i] = v * factor
	}
	return scaled
}

func withoutInvalid(a dataset.Array, invalid []float64) dataset.Array {
	if invalid == nil {
		return a
	}
	if a.DType == dataset.Float32 { // which holds 1e10 only roughly
		invalid = dataset.Values[float64](dataset.ArrayOf(dataset.Values[float32](dataset.ArrayOf(invalid, len(invalid))), len(invalid)))
	}
	values, size, withNaN := dataset.Values[float64](a), a.DType.Size(), slices.ContainsFunc(invalid, math.IsNaN)
	a.Data = slices.Clone(a.Data)
	for i, v := range values {
		if slices.Contains(invalid, v) || withNaN && math.IsNaN(v) {
			clear(a.Data[i*size:][:size])
		}
	}
	return a
}

type pinhole struct{ fx, fy, cx, cy float64 }

func pinholeOf(k []float64) pinhole { return pinhole{fx: k[0], fy: k[4], cx: k[2], cy: k[5]} }

// register gives each pixel of the pictures the depth that was measured along its ray.
func register(a dataset.Array, own, lens pinhole, width, height int) dataset.Array {
	along := func(n int, centre, ratio, ownCentre float64) []int {
		picks := make([]int, n)
		for i := range picks {
			picks[i] = int(math.Floor(float64((float64(i)+0.5-centre)*ratio) + ownCentre))
		}
		return picks
	}
	columns, rows := along(width, lens.cx, own.fx/lens.fx, own.cx), along(height, lens.cy, own.fy/lens.fy, own.cy)
	return resample(a, width, height, func(x, y int) (int, int) { return columns[x], rows[y] })
}

// alongAxis turns distances from the camera's centre into distances along its axis. lens is for a picture of that size.
func alongAxis(d dataset.Dense, lens pinhole, width, height int) dataset.Dense {
	values, shape := slices.Clone(d.Values()), d.Array.Shape
	for i := range values {
		column, row := i%shape[2], i/shape[2]%shape[1]
		x := ((float64(column)+0.5)*float64(width)/float64(shape[2]) - lens.cx) / lens.fx
		y := ((float64(row)+0.5)*float64(height)/float64(shape[1]) - lens.cy) / lens.fy
		values[i] /= math.Sqrt(1 + float64(x*x) + float64(y*y))
	}
	return dataset.Dense{Array: dataset.ArrayOf(values, shape...)}
}
