package integration

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"framefs/internal/testkit"
)

func chmod(t *testing.T, mode fs.FileMode, path ...string) {
	t.Helper()
	if err := os.Chmod(filepath.Join(path...), mode); err != nil {
		t.Fatal(err)
	}
}

// tinyVideos returns a folder that all may read, with a copy of one video under each name.
func tinyVideos(t *testing.T, names ...string) string {
	t.Helper()
	dir, video := t.TempDir(), filepath.Join(t.TempDir(), "a.mp4")
	testkit.FFmpeg(t, "-f", "lavfi", "-i", "testsrc2=s=32x32", "-frames:v", "2", "-pix_fmt", "yuv420p", video)
	for _, name := range names {
		writeFile(t, filepath.Join(dir, name), string(readFile(t, video)))
	}
	testkit.Run(t, "chmod", "-R", "a+rX", dir)
	return dir
}

// wantAccess checks which of the files that match each pattern another user may read. The one who
// mounted must be able to read them all.
func (m *mounted) wantAccess(t *testing.T, readable map[string]bool) {
	t.Helper()
	for pattern, want := range readable {
		files, _ := filepath.Glob(m.path(pattern))
		if len(files) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, file := range files {
			readFile(t, file)
			r := asNobody(t, `cat "$1" >/dev/null`, file)
			if got := r.status == 0; got != want || !got && !strings.Contains(r.stderr, "Permission denied") {
				t.Errorf("another user may read %s: %v, want %v\n%s", file, got, want, r.stderr)
			}
		}
	}
}

func oneBucket(t *testing.T) string {
	return writeFile(t, filepath.Join(t.TempDir(), "buckets.json"), `{"auto_gen_bucket": true, "bucket_config": {"32px": {"1": [1.0, 1]}}}`)
}

func TestShardsAndBucketsKeepTheirSourcesPrivate(t *testing.T) {
	t.Parallel()
	source := tinyVideos(t, "0open.mp4", "1private.mp4", "2closed/a.mp4", "3captioned.mp4")
	chmod(t, 0o600, source, "1private.mp4")
	chmod(t, 0o700, source, "2closed")
	chmod(t, 0o600, writeFile(t, filepath.Join(source, "3captioned.txt"), "secret"))
	hidden := tinyVideos(t, "closed/a.mp4")
	chmod(t, 0o700, hidden, "closed")
	if err := os.Symlink(filepath.Join(hidden, "closed/a.mp4"), filepath.Join(source, "4link.mp4")); err != nil {
		t.Fatal(err)
	}
	testkit.Run(t, "tar", "-cf", filepath.Join(source, "5shard.tar"), "-C", source, "0open.mp4")
	chmod(t, 0o600, source, "5shard.tar")

	m := mount(t, "--allow-other", "--shard-size", "1", "--buckets", oneBucket(t), "--clip-frames", "2", source)
	m.wantAccess(t, map[string]bool{
		"shards/*0.tar": true, "shards/*[1-5].tar": false,
		"buckets/*/*/*/*[03].npy": true, "buckets/*/*/*/*[1245].npy": false, "buckets/*/*/*/*3.txt": false, "buckets/index.jsonl": false,
		"clips/[03]*/*/*": true, "clips/[14]*/*/*": false, "flat/0open/*": true, "flat/[25]*/*/*": false,
		".framefs/stats.json": true, ".framefs/errors.jsonl": false,
	})
	mount(t, "--allow-other", "--shard-size", "2", source).wantAccess(t, map[string]bool{"shards/*": false})
	mount(t, "--allow-other", "--buckets", oneBucket(t), tinyVideos(t, "a.mp4")).wantAccess(t, map[string]bool{"buckets/index.jsonl": true})
}

func TestManifestRowsHaveTheAccessOfTheirVideos(t *testing.T) {
	t.Parallel()
	dir := tinyVideos(t, "open.mp4", "private.mp4", "closed/inside.mp4", "unlisted/named.mp4")
	chmod(t, 0o600, dir, "private.mp4")
	chmod(t, 0o700, dir, "closed")
	chmod(t, 0o711, dir, "unlisted")
	manifest := writeFile(t, filepath.Join(dir, "train.csv"), "path\nopen.mp4\nprivate.mp4\nclosed/inside.mp4\nunlisted/named.mp4\n")
	chmod(t, 0o644, manifest)
	chmod(t, 0o700, dir) // which is above the source
	mount(t, "--allow-other", "--shard-size", "1", "--buckets", oneBucket(t), manifest).wantAccess(t, map[string]bool{
		"flat/open/*": true, "flat/private/*": false, "flat/closed/*/*": false, "flat/unlisted/*/*": true,
		"shards/*[03].tar": true, "shards/*[12].tar": false, "buckets/index.jsonl": false,
	})
}

func TestEachTrackHasTheAccessOfItsOwnFiles(t *testing.T) {
	t.Parallel()
	source := tinyVideos(t, "e/rgb/left.mp4", "e/rgb/right.mp4")
	testkit.Python(t, `
import numpy, os, sys
os.makedirs(sys.argv[1] + "/e/depth/left")
for n in 0, 1: numpy.save(f"{sys.argv[1]}/e/depth/left/{n}.npy", numpy.ones((32, 32), "f4"))`, source)
	testkit.Run(t, "chmod", "-R", "a+rX", source)
	chmod(t, 0o600, source, "e/rgb/right.mp4")
	chmod(t, 0o600, source, "e/depth/left/1.npy")
	mount(t, "--allow-other", source).wantAccess(t, map[string]bool{
		"frames/e/rgb/left/*": true, "frames/e/rgb/right/*": false, "videos/e/rgb/right.mp4": false,
		"frames/e/depth/left/*0.npz": true, "frames/e/depth/left/*1.npz": false, "videos/e/depth/left*": false,
	})
}

// fileAFrame returns a folder that all may read, with the episodes a and b, whose pictures and depth are a file each.
func fileAFrame(t *testing.T, frames int) string {
	source := t.TempDir()
	testkit.Python(t, `
import numpy, os, sys
from PIL import Image
for episode in "ab":
    for track in "rgb", "depth": os.makedirs(f"{sys.argv[1]}/{episode}/{track}/left")
    for n in range(int(sys.argv[2])):
        Image.new("RGB", (32, 32)).save(f"{sys.argv[1]}/{episode}/rgb/left/{n}.png")
        numpy.save(f"{sys.argv[1]}/{episode}/depth/left/{n}.npy", numpy.ones((32, 32), "f4"))`, source, fmt.Sprint(frames))
	testkit.Run(t, "chmod", "-R", "a+rX", source)
	return source
}

func TestLeRobotFilesHaveTheAccessOfEveryFrame(t *testing.T) {
	t.Parallel()
	for _, frames := range []int{3, 40} { // of the longer episodes, the catalog keeps only some files' names
		source := fileAFrame(t, frames)
		flags := []string{"--allow-other", "--view", "lerobot", "--labels", "depth", source}
		mount(t, flags...).wantAccess(t, map[string]bool{"data/*/*": true, "meta/*.json": true})
		chmod(t, 0o600, source, fmt.Sprintf("b/depth/left/%d.npy", frames-1))
		mount(t, flags...).wantAccess(t, map[string]bool{
			"data/*/*0.parquet": true, "data/*/*1.parquet": false, "videos/*/*/*": true, "meta/*.json": false, "meta/episodes/*/*": false,
		})
	}
}

// Formats name the parts of their files, such as a row's picture. No such name may be taken for a removed file.
func TestAllMayReadWhatIsMadeFromOpenSources(t *testing.T) {
	t.Parallel()
	sources := map[string]string{"lerobot": leRobotDatasets(t, "depth", "images")}
	sources["rlds"], _ = writtenBy(t, "rlds", "tfds")
	sources["hdf5"], _ = writtenBy(t, "hdf5", "robots", "aloha", "mobile", "robotwin", "robomind")
	sources["replay"], _ = writtenBy(t, "replay", "buffers", "pusht", "umi", "real")
	testkit.Python(t, `
import sys, zipfile
zipfile.ZipFile(sys.argv[1] + "/umi.zarr.zip").extractall(sys.argv[1] + "/unpacked.zarr")`, sources["replay"])
	for format, source := range sources {
		testkit.Run(t, "chmod", "-R", "a+rX", source)
		stored := "jpg" // pictures pass through in the format that they have
		if format == "replay" {
			stored = "png"
		}
		m := mount(t, "--allow-other", "--shard-size", "2", "--clip-frames", "2", "--image-format", stored, source)
		files, closed := 0, []string{}
		_ = filepath.WalkDir(m.dir, func(path string, _ fs.DirEntry, _ error) error { // some episodes are bad
			if info, err := os.Stat(path); err == nil && info.Mode()&0o004 == 0 {
				closed = append(closed, path)
			} else if err == nil && !info.IsDir() {
				files++
			}
			return nil
		})
		if len(closed) > 0 || files == 0 {
			t.Errorf("%s: %d files are open to all, and %d are not: %.600s", format, files, len(closed), strings.Join(closed, " "))
		}
	}
}

func TestALeRobotSourceHasTheAccessOfItsMetaFiles(t *testing.T) {
	t.Parallel()
	source := filepath.Join(leRobotDatasets(t, "images"), "images")
	for _, private := range []string{"", "info.json", "tasks.parquet", "episodes"} {
		testkit.Run(t, "chmod", "-R", "a+rX", source)
		if private != "" {
			testkit.Run(t, "chmod", "go=", filepath.Join(source, "meta", private))
		}
		readable := map[string]bool{}
		for _, pattern := range []string{
			"frames/*0/caption.txt", "frames/*0/*.json", "shards/*", "preview/*.jpg", "buckets/index.jsonl", "buckets/*/*/*/*",
			"lerobot/data/*/*", "lerobot/videos/*/*/*", "lerobot/meta/*.*", "lerobot/meta/episodes/*/*",
		} {
			readable[pattern] = private == ""
		}
		mount(t, "--allow-other", "--shard-size", "1", "--buckets", oneBucket(t), source).wantAccess(t, readable)
	}
}

func TestLeRobotMetaHasTheAccessOfMetadata(t *testing.T) {
	t.Parallel()
	source := t.TempDir()
	testkit.Run(t, "python", "testdata/lerobot_sources.py", source, "unified")
	testkit.Run(t, "chmod", "-R", "a+rX", source)
	mount(t, "--allow-other", source).wantAccess(t, map[string]bool{"lerobot/meta/info.json": true})
	chmod(t, 0o600, source, "walk/metadata.json")
	mount(t, "--allow-other", source).wantAccess(t, map[string]bool{"lerobot/meta/info.json": false, "lerobot/data/*/*": false})
}

func TestLowdimHasTheAccessOfEveryValue(t *testing.T) {
	t.Parallel()
	source := tinyVideos(t, "open/v.mp4", "private/v.mp4")
	testkit.Python(t, `
import numpy, sys
for name in "open/a", "open/b", "private/a", "private/b": numpy.save(f"{sys.argv[1]}/{name}.npy", numpy.ones((2, 3)))`, source)
	testkit.Run(t, "chmod", "-R", "a+rX", source)
	chmod(t, 0o600, source, "private/b.npy")
	layout := writeFile(t, filepath.Join(t.TempDir(), "layout.yaml"), `tracks: {rgb: "{episode}/v.mp4", a: "{episode}/a.npy", b: "{episode}/b.npy"}`)
	mount(t, "--allow-other", "--layout", layout, source).wantAccess(t, map[string]bool{
		"frames/open/lowdim/*/*": true, "frames/private/lowdim/*/*": false, "videos/private/lowdim/*": false, "frames/private/rgb/*/*": true,
	})
}

func TestFilesThatALayoutsOptionsNameCountToo(t *testing.T) {
	t.Parallel()
	source := tinyVideos(t, "open/v.mp4", "scale/v.mp4", "fps/v.mp4", "index/v.mp4")
	testkit.Python(t, `
import glob, numpy, sys
for e in glob.glob(sys.argv[1] + "/*"):
    for name, a in dict(depth=numpy.ones((2, 32, 32), "u2"), scale=2.0, fps=17, pose=numpy.ones((1, 3)), index=[1]).items():
        numpy.save(f"{e}/{name}.npy", a)`, source)
	testkit.Run(t, "chmod", "-R", "a+rX", source)
	for _, name := range []string{"scale", "fps", "index"} {
		chmod(t, 0o600, source, name, name+".npy")
	}
	layout := writeFile(t, filepath.Join(t.TempDir(), "layout.yaml"), `
fps: {files: "{episode}/fps.npy"}
tracks:
  rgb: "{episode}/v.mp4"
  depth: {files: "{episode}/depth.npy", scale: "{episode}/scale.npy"}
  pose: {files: "{episode}/pose.npy", index: "{episode}/index.npy"}`)
	mount(t, "--allow-other", "--layout", layout, source).wantAccess(t, map[string]bool{
		"frames/open/*/*/*": true, "frames/scale/rgb/*/*": true, "frames/scale/depth/*/*": false, "preview/scale.jpg": false,
		"frames/fps/metadata.json": false, "preview/fps.jpg": false, "frames/index/lowdim/*/*": false,
	})
}

func TestAReplayBuffersArraysHaveTheirOwnAccess(t *testing.T) {
	t.Parallel()
	dir, _ := writtenBy(t, "replay", "buffers", "pusht")
	source := filepath.Join(dir, "pusht.zarr")
	for private, readable := range map[string][2]bool{
		"data": {false, false}, "data/img": {false, true}, "data/action/.zarray": {true, false}, "meta/episode_ends": {false, false},
	} {
		testkit.Run(t, "chmod", "-R", "a+rX", source)
		testkit.Run(t, "chmod", "go=", filepath.Join(source, private))
		mount(t, "--allow-other", source).wantAccess(t, map[string]bool{"frames/pusht/*0/rgb/*/*": readable[0], "frames/pusht/*0/lowdim/*/*": readable[1]})
	}
}

func TestARemovedFileStaysPrivate(t *testing.T) {
	t.Parallel()
	source := fileAFrame(t, 40)
	chmod(t, 0o600, source, "b/depth/left/39.npy")
	flags := []string{"--allow-other", "--view", "lerobot", "--labels", "depth", "--ttl", "1h", "--cache-dir", t.TempDir(), source}
	m := mount(t, flags...)
	m.read("data/chunk-000/file-001.parquet")
	m.unmount()

	m = mount(t, flags...)
	m.list("data")
	if err := os.Remove(filepath.Join(source, "b/depth/left/39.npy")); err != nil {
		t.Fatal(err)
	}
	asNobody(t, `cat "$1" >/dev/null`, m.path("data/chunk-000/file-001.parquet")).want(t, 1, "Permission denied")
}

func TestTheRootHasTheAccessOfItsSource(t *testing.T) {
	t.Parallel()
	source := tinyVideos(t, "a.mp4")
	chmod(t, 0o700, source)
	m := mount(t, "--allow-other", "--view", "flat", "--ttl", "0.1", source)
	asNobody(t, `ls "$1"`, m.dir).want(t, 2, "Permission denied")
	chmod(t, 0o755, source)
	eventually(t, "the new mode shows", func() bool { return asNobody(t, `cat "$1"/a/*`, m.dir).status == 0 })
}

func TestGroupsReadAShardOnlyIfTheyMayReadAllOfIt(t *testing.T) {
	t.Parallel()
	const nobody = 65534
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	var names []string
	owners := [][2]int{{1, nobody}, {2, nobody}, {1, nobody}, {1, 1}, {1, nobody}, {1, nobody}}
	for i := range owners {
		names = append(names, fmt.Sprint(i, ".mp4"))
	}
	source := tinyVideos(t, names...)
	for i, owner := range owners {
		chmod(t, 0o640, source, names[i])
		if err := os.Chown(filepath.Join(source, names[i]), owner[0], owner[1]); err != nil {
			t.Fatal(err)
		}
	}
	// This is "setfacl -m u:3:r,g::-", after which the mode still reads 0640.
	testkit.Python(t, `
import os, struct, sys
entries = [(0x01, 6, -1), (0x02, 4, 3), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
os.setxattr(sys.argv[1], "system.posix_acl_access", struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries))`,
		filepath.Join(source, names[5]))
	mount(t, "--allow-other", "--shard-size", "2", source).wantAccess(t, map[string]bool{"shards/*0.tar": true, "shards/*[12].tar": false})
}
