package vfs

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"framefs/layout"
	"framefs/vfs/mountpoint"
)

// An access says who may read, as an owner, a group and a mode do. The kernel enforces it.
type access struct {
	owner    fuse.Owner
	readBits uint32
}

const (
	ownerReads    = 0o400
	groupReads    = 0o040
	everyoneReads = 0o444
)

// A user is the one who mounted, and whose rights the daemon has.
type user struct {
	fuse.Owner
	groups []int
}

func currentUser() user {
	groups, _ := os.Getgroups() // without them, the user is only shown as the owner of more files
	return user{fuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())}, append(groups, os.Getegid())}
}

func (u user) mayRead(a access) bool {
	switch {
	case u.Uid == 0:
		return true
	case u.Uid == a.owner.Uid:
		return a.readBits&ownerReads != 0
	case slices.Contains(u.groups, int(a.owner.Gid)):
		return a.readBits&groupReads != 0
	}
	return a.readBits&0o004 != 0
}

// both returns an access for those whom a and b both admit. One mode cannot always say that, and
// it then admits fewer.
func (u user) both(a, b access) access {
	switch {
	case b.readBits == everyoneReads:
		return a
	case a.readBits == everyoneReads:
		return b
	case a.owner == b.owner:
		return access{a.owner, a.readBits & b.readBits}
	case a.owner.Uid == b.owner.Uid:
		return access{a.owner, a.readBits & b.readBits & ownerReads}
	case a.owner.Gid == b.owner.Gid:
		return access{fuse.Owner{Uid: u.Uid, Gid: a.owner.Gid}, ownerReads | a.readBits&b.readBits&groupReads}
	}
	return access{u.Owner, ownerReads}
}

// accessOf is the rule for every view under --allow-other: a user may read a node only if they may
// read all the sources that it is made from, and pass through the folders that hold those.
//
// The kernel checks each folder of the mount on the way to the node. So the source that the parent
// enforces, and the folders above it, need no second check. accessOf returns the node's own such source.
func (f *filesystem) accessOf(node layout.Node, parent entry) (_ access, enforced string, err error) {
	c := accessCheck{filesystem: f, enforced: parent.enforced, seen: map[requirement]bool{}}
	enforced = parent.enforced
	if c.require(node.Source, true) {
		enforced = node.Source
	}
	for _, file := range node.DescribedBy {
		c.requireFile(file)
	}
	if node.Describes != nil {
		origins, err := node.Describes(f.ctx)
		if err != nil {
			return access{}, "", err
		}
		for _, place := range origins.Places {
			c.require(place, true)
		}
		for _, file := range origins.Files {
			c.requireFile(file)
		}
	}
	if node.Recipe != nil {
		for file := range node.Recipe.Sources {
			c.requireFile(file)
		}
	}
	if c.result == nil {
		return parent.attr.access, enforced, nil
	}
	if !f.user.mayRead(*c.result) { // as when it is an ACL that lets the daemon read
		c.result.owner.Uid, c.result.readBits = f.user.Uid, c.result.readBits|ownerReads
	}
	return *c.result, enforced, nil
}

// An accessCheck gathers the modes of the sources of one node.
type accessCheck struct {
	*filesystem
	enforced string
	seen     map[requirement]bool // what require has returned
	result   *access              // nil until a source has a mode
}

type requirement struct {
	path string
	read bool
}

func (c *accessCheck) narrow(a access) {
	if c.result != nil {
		a = c.user.both(*c.result, a)
	}
	c.result = &a
}

// requireFile narrows the result to those who may read a file. If that has been removed, the caches may still hold
// its bytes, and nothing says whose they were.
func (c *accessCheck) requireFile(path string) {
	if !c.require(path, true) && filepath.IsAbs(path) {
		c.narrow(access{c.user.Owner, ownerReads})
	}
}

// require narrows the result to those who may reach path and, if read is set, read it. It reports
// whether there is such a path on this machine. An object in a store, for one, has no mode.
func (c *accessCheck) require(path string, read bool) (exists bool) {
	if !filepath.IsAbs(path) {
		return false
	}
	if c.aboveSources[path] || mountpoint.Within(c.enforced, path) {
		return true
	}
	asked := requirement{path, read}
	if exists, ok := c.seen[asked]; ok {
		return exists
	}
	c.seen[asked] = true
	var st syscall.Stat_t
	err := syscall.Lstat(path, &st)
	switch kind := st.Mode & syscall.S_IFMT; {
	case errors.Is(err, syscall.ENOTDIR): // a member of a tar or a cell of a table, whose file comes next
	case errors.Is(err, fs.ErrNotExist):
		c.seen[asked] = false
	case err != nil:
		c.narrow(access{c.user.Owner, ownerReads})
	case kind == syscall.S_IFLNK:
		target, err := filepath.EvalSymlinks(path)
		c.seen[asked] = err == nil && c.require(target, read)
	default:
		mode := st.Mode &^ deniedByACL(path)
		bits := mode & everyoneReads
		if searchers := mode & 0o111 << 2; kind == syscall.S_IFDIR && read {
			bits &= searchers
		} else if kind == syscall.S_IFDIR {
			bits = searchers
		}
		c.narrow(access{fuse.Owner{Uid: st.Uid, Gid: st.Gid}, bits})
	}
	c.require(filepath.Dir(path), false)
	return c.seen[asked]
}

// deniedByACL returns the bits of a mode that its file's group does not really have. With an ACL,
// the group's bits are the most that any named user has.
func deniedByACL(path string) uint32 {
	const header, entrySize, owningGroup = 4, 8, 0x04
	acl := make([]byte, 4096)
	n, err := unix.Getxattr(path, "system.posix_acl_access", acl)
	if err != nil || n < header {
		return 0
	}
	for entry := range slices.Chunk(acl[header:n], entrySize) {
		if binary.LittleEndian.Uint16(entry) == owningGroup {
			return 0o070 &^ (uint32(binary.LittleEndian.Uint16(entry[2:])) << 3)
		}
	}
	return 0
}

// foldersAbove returns the folders that hold the sources. Their modes do not count: to mount a
// folder of one's home for others is to let them reach it.
func foldersAbove(sources []string) map[string]bool {
	above := map[string]bool{"/": true}
	for _, source := range sources {
		real, _ := filepath.EvalSymlinks(source) // if that fails, so does reading it
		for _, path := range []string{source, real} {
			for dir := filepath.Dir(path); !above[dir]; dir = filepath.Dir(dir) {
				above[dir] = true
			}
		}
	}
	for _, source := range sources { // one may lie inside another
		delete(above, source)
	}
	above["/"] = true
	return above
}
