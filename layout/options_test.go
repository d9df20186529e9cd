package layout

import (
	"flag"
	"strings"
	"testing"
)

func TestValues(t *testing.T) {
	for _, tc := range []struct {
		value     flag.Value
		good, bad []string
	}{
		{new(View), []string{"flat"}, []string{"", "Frames"}},
		{new(Count), []string{"1", "400000"}, []string{"0", "-1", "1.5", "99999999999"}},
		{new(Rate), []string{"2", "0.5"}, []string{"0", "-2", "NaN", "inf", "1/0", "fast"}},
		{new(Range), []string{"0:1", "5:", "5:9"}, []string{"5", "5:5", "9:5", "-1:5", ":0", "1:2:3"}},
		{new(Size), []string{"256", "320x240"}, []string{"0", "0x10", "10x", "1x2x3", "-4", "16385"}},
		{new(Pattern), []string{"%d", "img_%05d", "50%%_%010d.b"}, []string{"img", "%s", "%d%d", "a/%d", "%5d", "%0999d", strings.Repeat("a", 250) + "%d"}},
	} {
		for _, text := range tc.good {
			if err := tc.value.Set(text); err != nil || tc.value.String() != text {
				t.Errorf("%T: %q reads as %q, %v", tc.value, text, tc.value, err)
			}
		}
		for _, text := range tc.bad {
			if tc.value.Set(text) == nil {
				t.Errorf("%T: %q was accepted", tc.value, text)
			}
		}
	}
}

func TestValidateNamesTheFlag(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"--fit":          func(o *Options) { o.Fit = "pad" },
		"--image-format": func(o *Options) { o.ImageFormat = "gif" },
		"--quality":      func(o *Options) { o.Quality = 0 },
		"--crf":          func(o *Options) { o.CRF = 52 },
		"--preset":       func(o *Options) { o.Codec, o.Preset = "av1", "medium" },
		"--start-number": func(o *Options) { o.StartNumber = -1 },
		"--buckets":      func(o *Options) { o.View = ViewBuckets },
		"--shard-size":   func(o *Options) { o.View = ViewShards },
		"--max-pixels":   func(o *Options) { o.Sampler, o.MaxPixels = "qwen-vl", 1000 },
		"--resize":       func(o *Options) { o.Sampler, o.Resize.Shorter = "qwen-vl", 256 },
	} {
		opts := DefaultOptions()
		change(&opts)
		if _, err := New(folder{}, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}
