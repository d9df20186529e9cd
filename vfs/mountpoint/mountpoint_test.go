package mountpoint

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestDeadMountIsFoundByAnyName(t *testing.T) {
	attachers := map[string]func(dir string) (int, error){
		"Attach": func(dir string) (int, error) { return Attach(dir, "a source", false) },
	}
	if _, err := os.Stat("/bin/fusermount3"); err == nil {
		attachers["fusermount3"] = func(dir string) (int, error) { return attachWithHelper(dir, `a,b\c`, nil) }
	}
	for name, attach := range attachers {
		t.Run(name, func(t *testing.T) {
			parent, err := Resolve(t.TempDir())
			dir, link := filepath.Join(parent, `a b\c`), filepath.Join(parent, "link")
			if err := errors.Join(err, os.Mkdir(dir, 0o777), os.Symlink(dir, link)); err != nil {
				t.Fatal(err)
			}
			fd, err := attach(dir)
			if err != nil {
				t.Fatal(err)
			}
			if flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); flags&unix.FD_CLOEXEC == 0 {
				t.Error("children would inherit the descriptor")
			}
			unix.Close(fd)

			if got, err := Resolve(link + "/"); got != dir {
				t.Errorf("the link resolves to %q, %v", got, err)
			}
			if _, err := At(dir); err != nil || !Dead(dir) {
				t.Errorf("want a dead mount, got %v, dead: %v", err, Dead(dir))
			}
			if _, err := At(dir + "/below"); !errors.Is(err, ErrNotMounted) {
				t.Errorf("below the mount: %v", err)
			}
			if err := Detach(dir, false); err != nil {
				t.Fatal(err)
			}
			if _, err := At(dir); !errors.Is(err, ErrNotMounted) {
				t.Errorf("after Detach: %v", err)
			}
		})
	}
}

func TestWithin(t *testing.T) {
	for paths, want := range map[[2]string]bool{{"/a", "/a"}: true, {"/a/b", "/a"}: true, {"/a", "/"}: true, {"/ab", "/a"}: false} {
		if Within(paths[0], paths[1]) != want {
			t.Errorf("Within%q is not %v", paths, want)
		}
	}
}
