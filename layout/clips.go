package layout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"framefs/internal/dataset"
	"framefs/internal/recipe"
)

// The files of a camera in clips/ that are not windows.
const (
	timesName     = "times.npy"
	keyframesName = "keyframes.npy"
)

// clipsEpisode returns an episode's folder in clips/: a folder of windows for each camera. That of a camera
// without pictures would list nothing, so it only opens by name.
func (t *tree) clipsEpisode(e *sampledEpisode) Dir {
	dir := &fixedDir{}
	for _, camera := range e.cameras {
		node := Node{Dir: windowsDir{t, e, camera}}
		if camera.pictures != nil {
			dir.add(camera.name, node)
		} else {
			dir.addUnlisted(camera.name, node)
		}
	}
	return dir
}

// A windowsDir lists the consecutive whole windows of a camera, and opens any window by its name.
type windowsDir struct {
	tree    *tree
	episode *sampledEpisode
	camera  sampledCamera
}

func (d windowsDir) List(context.Context) (dataset.Listing, error) {
	if d.camera.pictures == nil {
		return dataset.Items{}, nil
	}
	length := int(d.tree.ClipFrames)
	return computedListing{d.camera.pictures.Frames.Len() / length, func(i int) dataset.Item {
		return dataset.Item{Name: fmt.Sprintf("%010d-%010d.%s", i*length, (i+1)*length, d.tree.ClipFormat)}
	}}, nil
}

func (d windowsDir) Lookup(_ context.Context, name string) (Node, error) {
	clock := d.episode.clockOf(d.camera)
	switch {
	case name == timesName:
		times := clock.all()
		return d.facts(dataset.ArrayOf(times, len(times))), nil
	case name == keyframesName && d.camera.pictures != nil:
		keyframes := d.camera.pictures.keyframes()
		return d.facts(dataset.ArrayOf(keyframes, len(keyframes))), nil
	}
	w, extension, err := parseWindow(name, clock)
	if err != nil {
		return Node{}, err
	}
	r, err := d.recipe(w, extension)
	return Node{Recipe: r}, err
}

// recipe returns the file of a window. Its extension says which track it is of.
func (d windowsDir) recipe(w window, extension string) (recipe.Recipe, error) {
	if p := d.camera.pictures; p != nil && (extension == formatNPY || extension == formatMP4) && w.fits(p.Frames) {
		return d.clip(w, extension)
	}
	if p := d.camera.pictures; p != nil && extension == formatWAV && w.fits(p.Frames) {
		return d.tree.wav(p, w.frames.At(0), w.end)
	}
	if lowdim := d.camera.lowdim; lowdim != nil && extension == lowdimName+".npz" && w.fits(lowdim.Frames) {
		selection := *lowdim
		selection.Frames = selection.Frames.Pick(w.frames)
		return recipe.LowdimWindow{LowdimSelection: selection, Order: w.order}, nil
	}
	for _, label := range d.camera.labels {
		if extension == label.Label.Name+".npz" && w.fits(label.Frames) {
			label.Frames = label.Frames.Pick(w.frames)
			return recipe.LabelWindow{LabelSelection: label, Order: w.order}, nil
		}
	}
	return nil, fs.ErrNotExist
}

func (d windowsDir) clip(w window, format string) (recipe.Recipe, error) {
	if format == formatMP4 && w.order != nil {
		return nil, errors.New("the frames of an mp4 cannot go backward; sort them, or ask for an .npy")
	}
	selection := d.camera.pictures.FrameSelection
	selection.Frames = selection.Frames.Pick(w.frames)
	r, err := d.tree.clip(selection, d.camera.pictures.rate/w.step, format)
	if clip, ok := r.(recipe.Clip); ok {
		clip.Order = w.order
		return clip, nil
	}
	return r, err
}

// facts returns an npy that tells of the camera's frames. Only those who may read them may read it.
func (d windowsDir) facts(array dataset.Array) Node {
	node := Node{Recipe: recipe.ArrayOf(array)}
	if p := d.camera.pictures; p != nil {
		node.Describes = func(context.Context) (Origins, error) { return Origins{Files: slices.Collect(p.Sources)}, nil }
	}
	return node
}
