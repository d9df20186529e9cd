//go:build dist

package packaging

import (
	"bytes"
	"debug/buildinfo"
	"image/jpeg"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"framefs/internal/testkit"
)

// nobody is who runs the program when the tests run as root.
const nobody = 65534

var (
	loadedLibrary = regexp.MustCompile(`(?m)^\s*(\S+) => (.*?)(?: \(0x\w+\))?$`)
	glibcLibrary  = regexp.MustCompile(`^lib(c|m|mvec|dl|rt|pthread|resolv|util)\.so`)
)

// openDir returns a temporary folder that every user can write, which t.TempDir is not.
func openDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "framefs-dist-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o777))
	dir, err = filepath.EvalSymlinks(dir)
	must(t, err)
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}

func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}

// wantWorking checks that a program exports and mounts with an empty environment. The export runs
// without root. The mount runs as the caller, since many containers keep /dev/fuse for root.
func wantWorking(t *testing.T, program string) {
	t.Helper()
	dir := openDir(t)
	video := filepath.Join(dir, "a.mp4")
	testkit.FFmpeg(t, "-f", "lavfi", "-i", "testsrc2=s=96x64", "-frames:v", "5", "-pix_fmt", "yuv420p", video)
	must(t, os.Chmod(video, 0o644))
	bare := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = dir, []string{}
		return cmd
	}
	export := func(args ...string) {
		cmd := bare(append([]string{"export", "--cache-dir", "export-cache", "a.mp4"}, args...)...)
		if os.Getuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		output(t, cmd)
	}

	export("frames")
	const frame = "a/rgb/cam0/0000000004.jpg"
	exported := read(t, dir, "frames", frame)
	if picture, err := jpeg.Decode(bytes.NewReader(exported)); err != nil || picture.Bounds().Dx() != 96 {
		t.Errorf("the exported frame is not a JPEG 96 wide: %v", err)
	}
	for _, codec := range []string{"h264", "hevc", "av1"} {
		export("--view", "videos", "--codec", codec, codec)
		got := testkit.Run(t, "ffprobe", "-v", "error", "-count_frames", "-show_entries", "stream=codec_name,nb_read_frames",
			"-of", "csv=p=0", filepath.Join(dir, codec, "a/rgb/cam0.mp4"))
		if want := codec + ",5\n"; string(got) != want {
			t.Errorf("ffprobe sees %q, want %q", got, want)
		}
	}

	run := bare("run", "--cache-dir", "mount-cache", "a.mp4", "--", "cat", "{}/frames/"+frame)
	run.Env = []string{"PATH=/usr/bin:/bin"} // for cat and fusermount3
	if !bytes.Equal(output(t, run), exported) {
		t.Error("the mount and the export give different frames")
	}
}

// wantSelfContained checks that the program loads every bundled library and no other but glibc's,
// even with another FFmpeg on LD_LIBRARY_PATH, and that the notices name each.
func wantSelfContained(t *testing.T, prefix string) {
	t.Helper()
	ldd := exec.Command("ldd", filepath.Join(prefix, "bin/framefs"))
	ldd.Env = []string{"LD_LIBRARY_PATH=" + strings.TrimSpace(string(testkit.Run(t, "pkg-config", "--variable=libdir", "libavcodec")))}
	notices := string(read(t, prefix, "share/doc/framefs/THIRD-PARTY-NOTICES"))
	loaded := map[string]bool{}
	for _, match := range loadedLibrary.FindAllStringSubmatch(string(output(t, ldd)), -1) {
		name, path := match[1], filepath.Clean(match[2])
		if glibcLibrary.MatchString(name) {
			continue
		}
		loaded[path] = true
		if !strings.HasPrefix(path, prefix+"/lib/framefs/") {
			t.Errorf("%s comes from outside the bundle: %s", name, path)
		}
		if !strings.Contains(notices, name) {
			t.Errorf("the notices do not name %s", name)
		}
	}
	for path := range strings.Lines(string(testkit.Run(t, "find", filepath.Join(prefix, "lib"), "!", "-type", "d"))) {
		if path = strings.TrimSuffix(path, "\n"); !loaded[path] {
			t.Errorf("%s is bundled but never loaded", path)
		}
	}
	for _, phrase := range []string{"== ffmpeg 8.", "== x264 ", "GNU GENERAL PUBLIC LICENSE"} {
		if !strings.Contains(notices, phrase) {
			t.Errorf("the notices lack %q", phrase)
		}
	}
}

// wantDocuments checks the manual page, the completions and the licences, given where zsh's completion is.
func wantDocuments(t *testing.T, prefix, zshFolder string) {
	t.Helper()
	program := filepath.Join(prefix, "bin/framefs")
	for file, args := range map[string][]string{
		"share/man/man1/framefs.1":                     {"man"},
		"share/bash-completion/completions/framefs":    {"completion", "bash"},
		"share/zsh/" + zshFolder + "/_framefs":         {"completion", "zsh"},
		"share/fish/vendor_completions.d/framefs.fish": {"completion", "fish"},
	} {
		// zcat -f reads a file that is plain, or else its compressed namesake.
		if !bytes.Equal(testkit.Run(t, "zcat", "-f", filepath.Join(prefix, file)), testkit.Run(t, program, args...)) {
			t.Errorf("%s is not what framefs %s prints", file, args)
		}
	}
	if !bytes.Equal(read(t, prefix, "share/doc/framefs/LICENSE"), read(t, testkit.Root(), "LICENSE")) {
		t.Error("the installed LICENSE is not the project's")
	}
	info, err := buildinfo.ReadFile(program)
	must(t, err)
	notices := string(read(t, prefix, "share/doc/framefs/THIRD-PARTY-NOTICES"))
	for _, module := range info.Deps {
		if !strings.Contains(notices, "== "+module.Path+" "+module.Version+"\n\n--- ") {
			t.Errorf("the notices lack the licence of %s", module.Path)
		}
	}
}
