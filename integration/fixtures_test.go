package integration

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"framefs/internal/testkit"
)

// A numbered video shows its own frame number, as a row of black and white bars with the lowest bit
// on the left. The number survives lossy coding and scaling, but not cropping at the sides.
const (
	numberBits     = 12
	numberedWidth  = 8 * numberBits
	numberedHeight = 64
)

// numberedVideo writes frames numbered from 0 at 25 a second, and returns path. Without options for
// ffmpeg's output, it is H.264 with B-frames and a keyframe every 12 frames.
func numberedVideo(t testing.TB, path string, frames int, options ...string) string {
	t.Helper()
	return numberedVideoFrom(t, path, 0, frames, options...)
}

// numberedVideoFrom is numberedVideo with another first number, to tell videos apart.
func numberedVideoFrom(t testing.TB, path string, first, frames int, options ...string) string {
	t.Helper()
	if len(options) == 0 {
		options = []string{"-c:v", "libx264", "-g", "12", "-sc_threshold", "0"}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	bars := fmt.Sprintf(`nullsrc=s=%dx%d:r=25,format=yuv420p,geq=lum='16+219*mod(floor((N+%d)/pow(2,floor(X/8))),2)':cb=128:cr=128`,
		numberedWidth, numberedHeight, first)
	testkit.FFmpeg(t, slices.Concat([]string{"-f", "lavfi", "-i", bars, "-frames:v", fmt.Sprint(frames)}, options, []string{path})...)
	return path
}

// frameNumber reads the number in a JPEG or PNG of a numbered video.
func frameNumber(t testing.TB, file []byte) int {
	t.Helper()
	picture, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		t.Errorf("decode a frame: %v", err)
		return -1
	}
	size := picture.Bounds().Size()
	return readBars(size.X, func(x int) uint8 { return color.GrayModel.Convert(picture.At(x, size.Y/2)).(color.Gray).Y })
}

// rgbFrameNumbers reads the numbers in raw RGB frames of a numbered video, such as an npy's data.
func rgbFrameNumbers(rgb []byte, width, height int) []int {
	var numbers []int
	for frame := range slices.Chunk(rgb, 3*width*height) {
		numbers = append(numbers, readBars(width, func(x int) uint8 { return frame[3*(height/2*width+x)] }))
	}
	return numbers
}

func readBars(width int, brightness func(x int) uint8) (number int) {
	for bit := range numberBits {
		if brightness((2*bit+1)*width/(2*numberBits)) >= 128 {
			number |= 1 << bit
		}
	}
	return number
}

// framePath names a frame of an episode's first camera within the frames view.
func framePath(episode string, frame int) string {
	return fmt.Sprintf("%s/rgb/cam0/%010d.jpg", episode, frame)
}

// writeFile writes a file and the folders above it, and returns path.
func writeFile[T string | []byte](t testing.TB, path string, data T) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(data), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// readTree returns every file below dir, by its path from there.
func readTree(t testing.TB, dir string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// wantSameTree checks that two results of readTree are equal, and not empty.
func wantSameTree(t testing.TB, got, want map[string][]byte) {
	t.Helper()
	gotNames, wantNames := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))
	if len(want) == 0 || !slices.Equal(gotNames, wantNames) {
		t.Fatalf("the files are\n%q\nwant\n%q", gotNames, wantNames)
	}
	for _, name := range wantNames {
		if !bytes.Equal(got[name], want[name]) {
			t.Errorf("%s differs: %d bytes, want %d", name, len(got[name]), len(want[name]))
		}
	}
}

// wantErrno checks that reading a file fails in a certain way.
func wantErrno(t testing.TB, path string, want error) {
	t.Helper()
	if _, err := os.ReadFile(path); !errors.Is(err, want) {
		t.Errorf("read %s: got %v, want %v", path, err, want)
	}
}
