package layoutfile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"framefs/internal/dataset"
	"framefs/internal/dataset/pairing"
)

// A value is one lowdim value of a camera, paired with the frames.
type value struct {
	name, id string
	source   dataset.TrackSource // nil if the layout file states it
	// at reports false for a frame that has none.
	at func(ctx context.Context, frame int) (_ dataset.Array, ok bool, _ error)
}

// numbers is at for a frame that must have the value.
func (v *value) numbers(ctx context.Context, frame int) ([]float64, error) {
	a, ok, err := v.at(ctx, frame)
	if err == nil && !ok {
		err = dataset.BadDataf("frame %d has no %s, which its depth needs; add it, or remove the frame", frame, v.name)
	}
	return dataset.Values[float64](a), err
}

// addValue gives a value to its camera, or to every camera if it names none. One that cannot be read fails their lowdim.
func (l *loader) addValue(ctx context.Context, t located) error {
	var cameras []string
	for _, camera := range l.episode.Cameras {
		if t.camera == "" && camera.RGB != nil || t.camera == camera.Name {
			cameras = append(cameras, camera.Name)
		}
	}
	if cameras == nil && !t.options.optional {
		cameras = []string{l.camera(t.camera).Name}
	}
	for _, t.camera = range cameras {
		if slices.ContainsFunc(l.values[t.camera], func(v value) bool { return v.name == t.name }) {
			continue
		}
		v, err := l.loadValue(ctx, t)
		switch {
		case dataset.IsTransient(err):
			return err
		case errors.Is(err, errNoKey) || errors.Is(err, errNoRows):
			if !t.options.optional {
				l.fault(dataset.Caution(err))
			}
			continue
		case err != nil:
			err = dataset.Existing(err)
			l.fault(err)
			v = value{name: t.name, id: err.Error(), at: func(context.Context, int) (dataset.Array, bool, error) { return dataset.Array{}, false, err }}
		}
		l.values[t.camera] = append(l.values[t.camera], v)
	}
	return nil
}

func (l *loader) loadValue(ctx context.Context, t located) (value, error) {
	s, err := l.series(ctx, t)
	if err != nil {
		return value{}, err
	}
	partners := make([]int, l.clock.items)
	if !s.isConstant {
		if s.index, err = l.withIndex(ctx, t, s.index); err == nil {
			partners, err = l.partners(t, s.index)
		}
		if err != nil {
			return value{}, err
		}
	}
	var width, height int
	if camera := l.findCamera(t.camera); camera != nil && camera.RGB != nil {
		width, height = camera.RGB.Width, camera.RGB.Height
	}
	v := value{name: t.name, id: dataset.ID(l.layout.id, t.place, s.id, partners, width, height), source: followSource(s.source, partners)}
	v.at = func(ctx context.Context, frame int) (dataset.Array, bool, error) {
		i := partners[frame]
		if i == pairing.None {
			return s.blank, t.group, nil
		}
		stored, err := s.item(ctx, i)
		if err != nil {
			return stored, false, dataset.Existing(err)
		}
		a, ok, err := t.convert(t.kind, stored)
		if err != nil {
			return a, false, dataset.BadData(fmt.Errorf("%s, for frame %d: %w (%s)", s.source(i), frame, err, t.place))
		} else if t.normalized {
			a = inPixels(a, width, height)
		}
		return a, ok, nil
	}
	if s.isConstant || len(t.matches) == 1 { // its rows are alike, so a fault in their form is found at once
		_, _, err = v.at(ctx, slices.IndexFunc(partners, func(i int) bool { return i != pairing.None }))
	}
	return v, err
}

// withIndex numbers rows that are fewer than the frames, if the track has the option index.
func (l *loader) withIndex(ctx context.Context, t located, x index) (index, error) {
	if !x.isRows() || x.items == l.clock.items {
		return x, nil
	}
	_, a, ok, err := l.detail(ctx, t.index, t.camera)
	if !ok {
		return x, err
	}
	for _, number := range dataset.Values[int64](a) {
		x.numbers = append(x.numbers, int(number))
	}
	if len(x.numbers) != x.items || !slices.IsSorted(x.numbers) {
		return x, dataset.BadDataf("%s has %d rows, but its index is not as many rising numbers; record the episode again", t.matches[0].node, x.items)
	}
	return x, nil
}

// lowdim returns a camera's values, and then timestep, camera and, for frames with times, timestamp, unless a value has
// that name. It is nil if the camera has no values.
func (l *loader) lowdim(camera string) *dataset.Lowdim {
	values, times := l.values[camera], l.clock.times
	if values == nil {
		return nil
	}
	lowdim := &dataset.Lowdim{ID: dataset.ID("layout lowdim", camera, times), Frames: l.clock.items}
	for _, v := range values {
		lowdim.ID, lowdim.Sources = dataset.ID(lowdim.ID, v.name, v.id), append(lowdim.Sources, v.source)
	}
	lowdim.Frame = func(ctx context.Context, frame int) (fields []dataset.Field, _ error) {
		add := func(name string, a dataset.Array) {
			if _, taken := dataset.FindField(fields, name); !taken {
				fields = append(fields, dataset.Field{Name: name, Value: a})
			}
		}
		for _, v := range values {
			if a, ok, err := v.at(ctx, frame); err != nil {
				return nil, err
			} else if ok {
				add(v.name, a)
			}
		}
		add("timestep", dataset.ScalarOf(int64(frame)))
		add("camera", dataset.StringOf(camera))
		if times != nil {
			add("timestamp", dataset.ScalarOf(times[frame]))
		}
		return fields, nil
	}
	return lowdim
}
