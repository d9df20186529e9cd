package cache

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// DefaultDir is $XDG_CACHE_HOME/framefs, or ~/.cache/framefs. A process with no home, such as one
// started from fstab, gets a folder of its user's in the temporary folder.
func DefaultDir() string {
	if base, err := os.UserCacheDir(); err == nil {
		return filepath.Join(base, "framefs")
	}
	return filepath.Join(os.TempDir(), fmt.Sprintf("framefs-cache-%d", os.Getuid()))
}

// networkFilesystems are values of statfs's f_type.
var networkFilesystems = []uint32{
	unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
	unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC, unix.CODA_SUPER_MAGIC,
	0x0bd00bd0, // Lustre
	0x47504653, // GPFS
	0x19830326, // BeeGFS
	0xaad7aaea, // PanFS
	0x18031977, // Weka
}

// DefaultDiskBudget is 10 GiB, or 0 if dir is on a network filesystem, where many nodes would load
// the server with files that each can make for itself. A Disk spares the last tenth of the disk
// whatever its budget.
func DefaultDiskBudget(dir string) int64 {
	if st, err := statfs(dir); err == nil && slices.Contains(networkFilesystems, uint32(st.Type)) {
		return 0
	}
	return 10 << 30
}

// DefaultMemoryBudget is an eighth of the machine's memory, or of the cgroup's if that is less.
func DefaultMemoryBudget() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad pointer
	return min(int64(info.Totalram)*int64(info.Unit), cgroupMemory(os.DirFS("/"))) / 8
}

// cgroupMemory is the lowest memory limit of this process's cgroup and those above it.
func cgroupMemory(root fs.FS) int64 {
	limit := int64(math.MaxInt64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		var tree, file string
		switch {
		case len(fields) < 3:
			continue
		case fields[1] == "":
			tree, file = "sys/fs/cgroup", "memory.max"
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			tree, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		default:
			continue
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(tree, group, file))
			if n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				limit = min(limit, n)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
