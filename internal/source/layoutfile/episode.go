package layoutfile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"framefs/internal/dataset"
	"framefs/internal/dataset/pairing"
	"framefs/internal/source/format"
)

// A loader loads one episode.
type loader struct {
	*Format
	address
	episode *dataset.Episode
	clock   clock
	values  map[string][]value // the lowdim of each camera
}

// A located track is the files of a rule for one camera.
type located struct {
	*rule
	choice
	camera  string // empty if neither the key nor the pattern names one
	matches []match
}

func (f *Format) episode(ctx context.Context, source node, v *level) (*dataset.Episode, error) {
	l := &loader{Format: f, address: address{source, v.episode.parts}, episode: new(dataset.Episode), values: map[string][]value{}}
	// Values need the size of the pictures, and depth may need the intrinsics.
	for _, stage := range []struct {
		kinds kind
		add   func(context.Context, located) error
	}{{kindPictures, l.addPictures}, {kindLowdim, l.addValue}, {kindLabel, l.addLabel}} {
		tracks, err := l.locateAll(ctx, stage.kinds)
		for i := 0; err == nil && i < len(tracks); i++ {
			err = stage.add(ctx, tracks[i])
		}
		if err != nil {
			return nil, dataset.Existing(err)
		}
	}
	for i := range l.episode.Cameras {
		camera := &l.episode.Cameras[i]
		camera.Lowdim = l.lowdim(camera.Name)
	}
	if err := l.addCaption(ctx); dataset.IsTransient(err) {
		return nil, err
	} else if err != nil {
		l.fault(err)
	}
	nested, err := f.firstBelow(ctx, v)
	if nested != nil && nested.episode != nil {
		l.fault(dataset.Caution(fmt.Errorf("%s lies within another episode, and is not shown; move it out", nested.episode.at)))
	}
	return l.episode, err
}

// fault records something that fails only some of the episode's files. It may be nil.
func (l *loader) fault(err error) {
	if err != nil && !slices.ContainsFunc(l.episode.Faults, func(known error) bool { return known.Error() == err.Error() }) {
		l.episode.Faults = append(l.episode.Faults, err)
	}
}

// locate returns a rule's files for each camera that has some. That it has none is a warning, unless it is optional.
func (l *loader) locate(ctx context.Context, r *rule, camera string) ([]located, error) {
	c, matches, err := l.find(ctx, l.address, r, camera, 0)
	switch {
	case errors.Is(err, errNoMatch) && r != l.layout.leader:
		if !r.optional() {
			l.fault(dataset.Caution(err))
		}
		return nil, nil
	case err != nil:
		return nil, err
	case camera != "" || !c.pattern.has(fieldCamera):
		return []located{{r, c, camera, matches}}, nil
	}
	byCamera := map[string][]match{}
	for _, m := range matches {
		name := format.SafeName(m.values[fieldCamera])
		byCamera[name] = append(byCamera[name], m)
	}
	var tracks []located
	for _, name := range slices.SortedFunc(maps.Keys(byCamera), byNumber) {
		tracks = append(tracks, located{r, c, name, byCamera[name]})
	}
	return tracks, nil
}

// locateAll leaves out a track other than pictures if its folder cannot be read, which is one of the episode's faults.
func (l *loader) locateAll(ctx context.Context, kinds kind) (all []located, _ error) {
	for _, r := range l.layout.tracks {
		if r.kind&kinds == 0 {
			continue
		}
		tracks, err := l.locate(ctx, r, r.camera)
		if dataset.IsTransient(err) || err != nil && r.kind == kindPictures {
			return nil, err
		}
		l.fault(err)
		all = append(all, tracks...)
	}
	return all, nil
}

// camera returns the episode's camera of that name, or cam0, and adds it if need be. The pointer lasts until the next call.
func (l *loader) camera(name string) *dataset.Camera {
	if name == "" {
		name = format.CameraName(0)
	}
	if camera := l.findCamera(name); camera != nil {
		return camera
	}
	l.episode.Cameras = append(l.episode.Cameras, dataset.Camera{Name: name, Stored: map[string]dataset.Stored{}})
	return l.findCamera(name)
}

func (l *loader) findCamera(name string) *dataset.Camera {
	if i := slices.IndexFunc(l.episode.Cameras, func(c dataset.Camera) bool { return c.Name == name }); i >= 0 {
		return &l.episode.Cameras[i]
	}
	return nil
}

// setClock makes the first camera's pictures the frames of the episode.
func (l *loader) setClock(ctx context.Context, t located, x index, rgb *dataset.Pictures) error {
	stated, err := l.statedRate(ctx)
	if dataset.IsTransient(err) {
		return err
	}
	l.fault(err)
	rate := stated
	if step := pairing.Step(x.times); rate == 0 && step > 0 {
		rate = math.Round(1000/step) / 1000
	} else if rate == 0 {
		rate = rgb.Rate
	}
	l.episode.Rate, l.clock = rate, clock{index: x, isCounted: x.isRows() && t.first == nil, tolerance: l.layout.tolerance}
	if l.clock.isCounted {
		l.clock.numbers = count(0, x.items)
	} else if x.isRows() {
		l.clock.numbers = count(*t.first, x.items)
	}
	if numbers := l.clock.numbers; numbers != nil && numbers[x.items-1] != x.items-1 {
		l.episode.Numbers = numbers
	}
	if l.clock.tolerance == 0 && rate > 0 {
		l.clock.tolerance = 0.5 / rate
	}
	for i := 0; rate > 0 && i < len(l.clock.numbers); i++ {
		seconds := float64(l.clock.numbers[i]) / rate
		if rgb.Times != nil && stated == 0 {
			seconds = rgb.Times[i] - rgb.Times[0]
		}
		l.clock.seconds = append(l.clock.seconds, seconds)
	}
	return nil
}

// detail reads the whole of a value that describes the episode. It reports false if the episode has none.
func (l *loader) detail(ctx context.Context, r *rule, camera string) (_ located, _ dataset.Array, ok bool, _ error) {
	if r == nil {
		return located{}, dataset.Array{}, false, nil
	}
	tracks, err := l.locate(ctx, r, camera)
	if err != nil || tracks == nil {
		return located{}, dataset.Array{}, false, err
	}
	t := tracks[0]
	if t.value != nil {
		return t, *t.value, true, nil
	}
	a, err := l.whole(ctx, t, t.matches[0].node)
	if errors.Is(err, errNoKey) && t.options.optional {
		return t, a, false, nil
	}
	// A caption is a file of its own, whereas a rate or an index shows all over the episode.
	if name := t.matches[0].at.String(); r != l.layout.caption && !slices.Contains(l.episode.DescribedBy, name) {
		l.episode.DescribedBy = append(l.episode.DescribedBy, name)
	}
	return t, a, err == nil, err
}

func (l *loader) statedRate(ctx context.Context) (float64, error) {
	t, a, ok, err := l.detail(ctx, l.layout.fps, "")
	if !ok {
		return 0, err
	}
	rates := dataset.Values[float64](a)
	if len(rates) != 1 || !(rates[0] > 0) || math.IsInf(rates[0], 0) {
		return 0, dataset.BadDataf("%s: want one positive number, not a %s", t.place, a)
	}
	return rates[0], nil
}

func (l *loader) addCaption(ctx context.Context) error {
	t, a, ok, err := l.detail(ctx, l.layout.caption, "")
	if !ok {
		return err
	} else if kind := a.DType.Kind(); kind != 'U' && kind != 'S' {
		return dataset.BadDataf("%s: want text, not a %s", t.place, a)
	}
	origin := dataset.File{Name: l.source.at.String(), Rel: l.source.at.Rel, ModTime: l.episode.ModTime}
	if t.matches != nil {
		if origin, err = t.matches[0].file(); err != nil {
			return err
		}
	}
	caption := strings.TrimSpace(strings.Join(a.Strings(), ""))
	if inner := strings.Trim(caption, `"`); caption == `"`+inner+`"` && !strings.Contains(inner, `"`) {
		caption = inner
	}
	l.episode.Extras = append(l.episode.Extras, format.TextEntry(format.CaptionName, origin, []byte(caption)))
	return nil
}
