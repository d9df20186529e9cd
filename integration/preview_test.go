package integration

import (
	"bytes"
	"image"
	"image/color"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"framefs/internal/source/sourcetest"
)

func decodePicture(t testing.TB, file []byte) image.Image {
	t.Helper()
	picture, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// numbersOnSheet reads the five tiles of the sheet of a numbered video.
func numbersOnSheet(t testing.TB, file []byte) (numbers []int) {
	const margin, tile, gap, y = 14, 256, 4, 150
	sheet := decodePicture(t, file)
	for column := range 5 {
		numbers = append(numbers, readBars(tile, func(x int) uint8 {
			return color.GrayModel.Convert(sheet.At(margin+column*(tile+gap)+x, y)).(color.Gray).Y
		}))
	}
	return numbers
}

func TestPreviewShowsTheRightFramesWithFewDecodes(t *testing.T) {
	t.Parallel()
	dir := smallDataset(t, 200)
	writeFile(t, dir+"/bad.mp4", "not a video")
	m := mount(t, dir)
	if root, top := m.list("."), m.list("preview"); slices.Contains(root, "preview") || !slices.Equal(top, []string{"a.jpg", "bad.jpg", "sub"}) ||
		!slices.Equal(m.list("preview/sub"), []string{"b c.jpg"}) || m.counter("videos_indexed") != 0 {
		t.Errorf("the root has %q and preview/ %q, after indexing %d", root, top, m.counter("videos_indexed"))
	}
	m.list("flat/a")
	before := m.counter("frames_decoded")
	sheet := m.read("preview/a.jpg")
	// These are the keyframes nearest to an even spread. A decoder takes a few packets before it gives a picture.
	if got, decoded := numbersOnSheet(t, sheet), m.counter("frames_decoded")-before; !slices.Equal(got, []int{0, 48, 96, 144, 192}) || decoded > 5*4 {
		t.Errorf("it shows %v, for %d pictures decoded", got, decoded)
	}
	if got := numbersOnSheet(t, m.read("@range=7:17,stride=2/preview/a.jpg")); !slices.Equal(got, []int{7, 9, 11, 13, 15}) {
		t.Errorf("under flags it shows %v", got)
	}
	wantErrno(t, m.path("preview/bad.jpg"), syscall.EIO)
	wantErrno(t, m.path("preview/sub/notes.bin"), syscall.ENOENT)
	wantErrno(t, m.path("preview/sub.jpg"), syscall.ENOENT)

	out, one := t.TempDir(), t.TempDir()
	try(t, "export", "--view", "preview", "--threads", "1", "--cache-dir", t.TempDir(), dir, out).want(t, 1, "bad.mp4")
	wantSameTree(t, readTree(t, out), map[string][]byte{"a.jpg": sheet, "sub/b c.jpg": m.read("preview/sub/b c.jpg")})
	framefs(t, "export", "--view", "preview", "--only", "a", dir, one)
	wantSameTree(t, readTree(t, one), map[string][]byte{"a.jpg": sheet})
	if got := m.list("@skip-bad/preview"); !slices.Equal(got, []string{"a.jpg", "sub"}) {
		t.Errorf("--skip-bad lists %q", got)
	}
}

func TestPreviewColoursLabels(t *testing.T) {
	t.Parallel()
	dir := sourcetest.Python(t, t.TempDir(), `
depth = np.ones((3, H, W), "f4"); depth[1:, :, W // 2:] = 4; depth[:, 0, 0] = 0; depth[:, 0, 1] = np.nan
mask = np.zeros((3, H // 2, W // 2), "u1"); mask[1, :, :W // 4] = 255
flow = np.zeros((2, H, W, 2), "f4"); flow[:, H // 2:, :, 0] = 3
save_frames("e/rgb/cam0/%d.png", pictures(3)); save_frames("e/depth/cam0/%d.npy", depth)
save_frames("e/mask/cam0/%d.png", mask); save_frames("e/optflow/cam0/%d.flo", flow)
truncate("e/depth/cam0/2.npy")
save("e/caption.txt", "日本語 Ünï\n".encode() * 2000 + b"\xff\x00")
unified("labels", "videos"); os.remove("labels/rgb/cam0.mp4"); os.rmdir("labels/rgb")
for camera in range(60): save(f"many/rgb/c{camera}/0.png", pictures(1, W, H)[0])
`)
	m := mount(t, dir)
	at := func(name string, x, y int) color.NRGBA {
		picture := decodePicture(t, m.read("preview/e/"+name))
		if size := picture.Bounds().Size(); size != image.Pt(24, 16) {
			t.Errorf("%s is %v", name, size)
		}
		return color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
	}
	near, far := at("depth/cam0/1.png", 3, 8), at("depth/cam0/1.png", 20, 8)
	if near.R <= near.B || far.B <= far.R || near.A != 255 || at("depth/cam0/0.png", 3, 8) != near {
		t.Errorf("near is %v and far %v, and near in another frame %v", near, far, at("depth/cam0/0.png", 3, 8))
	}
	for _, clear := range []color.NRGBA{at("depth/cam0/1.png", 0, 0), at("depth/cam0/1.png", 1, 0), at("mask/cam0/1.png", 12, 8), at("mask/cam0/0.png", 11, 8)} {
		if clear.A != 0 {
			t.Errorf("background or an invalid value is %v", clear)
		}
	}
	if marked, still, right := at("mask/cam0/1.png", 11, 8), at("optflow/cam0/0.png", 3, 3), at("optflow/cam0/0.png", 3, 12); marked.A != 255 ||
		still != (color.NRGBA{255, 255, 255, 255}) || right != (color.NRGBA{255, 0, 0, 255}) {
		t.Errorf("the mask is %v, no flow %v, and flow to the right %v", marked, still, right)
	}
	for _, missing := range []string{"depth/cam0/01.png", "depth/cam0/3.png", "optflow/cam0/2.png", "rgb/cam0/0.png"} {
		wantErrno(t, m.path("preview/e", missing), syscall.ENOENT)
	}
	wantErrno(t, m.path("preview/e/depth/cam0/2.png"), syscall.EIO)

	sheet, found := decodePicture(t, m.read("preview/e.jpg")), false
	for y := range sheet.Bounds().Dy() {
		c := color.NRGBAModel.Convert(sheet.At(100, y)).(color.NRGBA)
		found = found || max(int(c.R)-int(near.R), int(near.R)-int(c.R), int(c.G)-int(near.G), int(c.B)-int(near.B)) < 6
	}
	if !found {
		t.Errorf("the sheet lacks %v, the colour of its near depth", near)
	}
	for _, name := range []string{"e", "labels", "many"} {
		if size := decodePicture(t, m.read("preview/"+name+".jpg")).Bounds().Size(); size.X > 1400 || size.Y > 4800 || size.Y < 200 {
			t.Errorf("the sheet of %s is %v", name, size)
		}
	}
}

func TestASheetThatNoFileCouldHoldIsNotListed(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("x", 251)
	out := filepath.Join(t.TempDir(), "out")
	framefs(t, "export", "--view", "preview", tinyVideos(t, longest+"/rgb/cam0.mp4", longest+"y/rgb/cam0.mp4"), out)
	if got := slices.Collect(maps.Keys(readTree(t, out))); !slices.Equal(got, []string{longest + ".jpg"}) {
		t.Errorf("exported %q", got)
	}
}
