package lerobot

import (
	"math"
	"strings"

	"framefs/internal/dataset"
)

// maxDepthCode is the greatest value of a 12-bit depth video.
const maxDepthCode = 4095

// isDepth reports whether the feature holds depth that can be told in metres. Older datasets also
// flag 8-bit videos that only picture it, and those stay pictures.
func (f *feature) isDepth() bool {
	pixels, stated := f.setting("pix_fmt").(string)
	flagged := f.setting("is_depth_map") == true || f.Info["is_depth_map"] == true
	return flagged && (!f.isVideo() || !stated || strings.Contains(pixels, "12") || f.setting("depth_max") != nil)
}

// depthTable returns the metres of each code.
func (f *feature) depthTable() ([]float32, error) {
	setting := func(name string, standard float64) float64 {
		if n, ok := number(f.setting(name)); ok {
			return n
		}
		return standard
	}
	near, far, shift := setting("depth_min", 0.01), setting("depth_max", 10), setting("shift", 3.5)
	logarithmic := f.setting("use_log") != false
	if far <= near || logarithmic && near+shift <= 0 {
		return nil, dataset.BadDataf("%s has depth_min %g, depth_max %g and shift %g, which give no depths; correct them", f.key, near, far, shift)
	}
	metres := make([]float32, maxDepthCode+1)
	for code := range metres {
		if x := float64(code) / maxDepthCode; logarithmic {
			metres[code] = float32(float64((near+shift)*math.Pow((far+shift)/(near+shift), x)) - shift)
		} else {
			metres[code] = float32(near + float64((far-near)*x))
		}
	}
	return metres, nil
}

func depthVideo(f *feature, codes *dataset.Pictures) (dataset.Label, error) {
	table, err := f.depthTable()
	if err != nil {
		return dataset.Label{}, err
	}
	return dataset.Label{
		Name: string(dataset.Depth), ID: dataset.ID("lerobot depth", codes.ID, table[0], table[1], table[maxDepthCode/2], table[maxDepthCode]),
		Frames: codes.Frames, Width: codes.Width, Height: codes.Height, Sources: []dataset.TrackSource{dataset.AllIn(codes.Video.File.Name)},
		Video: codes,
		FromPlane: func(plane dataset.Array) (dataset.Dense, error) {
			metres := make([]float32, plane.Len())
			for i, code := range dataset.Values[uint16](plane) {
				if code > maxDepthCode {
					return dataset.Dense{}, dataset.BadDataf("%s has more than 12 bits a pixel, so is not LeRobot's depth; encode it as gray12le", codes.Video.File.Name)
				}
				metres[i] = table[code]
			}
			return dataset.Dense{Array: dataset.ArrayOf(metres, 1, plane.Shape[0], plane.Shape[1])}, nil
		},
	}, nil
}
