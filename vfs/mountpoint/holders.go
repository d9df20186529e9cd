package mountpoint

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Holders describes the processes that keep the mount on dir busy, as far as this user may see
// them: "python (pid 4711) has /mnt/a.jpg open".
func Holders(dir string) []string {
	processes, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	var holders []string
	for _, proc := range processes {
		if how := holding(proc, dir); how != "" {
			name, _ := os.ReadFile(proc + "/comm") // the process may have just ended
			holders = append(holders, fmt.Sprintf("%s (pid %s) %s", strings.TrimSpace(string(name)), filepath.Base(proc), how))
		}
	}
	return holders
}

func holding(proc, dir string) string {
	if cwd, err := os.Readlink(proc + "/cwd"); err == nil && Within(cwd, dir) {
		return "has " + cwd + " as its working directory"
	}
	descriptors, _ := os.ReadDir(proc + "/fd")
	for _, fd := range descriptors {
		if path, err := os.Readlink(proc + "/fd/" + fd.Name()); err == nil && Within(path, dir) {
			return "has " + path + " open"
		}
	}
	maps, _ := os.ReadFile(proc + "/maps")
	for line := range strings.Lines(string(maps)) {
		if i := strings.IndexByte(line, '/'); i >= 0 && Within(line[i:], dir) {
			return "has " + strings.TrimSpace(line[i:]) + " mapped"
		}
	}
	return ""
}
