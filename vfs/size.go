package vfs

import (
	"strconv"
	"time"
)

// lookupPatience is how long a lookup waits for a file to be made.
//
// Until the first lookup of a name is answered, the kernel holds everyone else who wants that name,
// in a sleep that no signal ends. So a slow file is answered with attributes that have expired
// already. The kernel then asks for them again before any stat or open returns, once for each caller,
// and that wait can be interrupted.
const lookupPatience = 200 * time.Millisecond

// findSize gives a new inode its size, or leaves it unknown for GetAttr to settle.
func (f *filesystem) findSize(in *inode, e entry, pid uint32) error {
	held := f.inodes.current(in)
	if held != nil && held.size.Load() != unknownSize {
		in.size.Store(held.size.Load())
		return nil
	}
	if size, ok := f.renderer.KnownSize(e.Recipe); ok {
		in.size.Store(size)
		return nil
	}
	if held != nil { // the kernel is checking a name that it has, which holds up nobody else
		return f.measure(in, e, nil)
	}
	if in.provisional = blindToSizes(pid); in.provisional {
		return nil
	}
	return f.measure(in, e, time.After(lookupPatience))
}

// settleSize gives an inode that the kernel holds its exact size, or returns an errno.
func (f *filesystem) settleSize(in *inode) error {
	e, err := f.recall(in)
	if err == nil {
		err = f.measure(in, e, nil)
	}
	if err != nil {
		return f.fail(in.place, e.Source, err)
	}
	return nil
}

// measure makes a file to learn its size, unless giveUp comes first. The file stays pinned for the
// read that follows, even if no cache has room for it.
func (f *filesystem) measure(in *inode, e entry, giveUp <-chan time.Time) error {
	made := f.sizing.DoChan(strconv.FormatUint(in.version, 16), func() (any, error) { return f.pinnedSize(in.version, e) })
	select {
	case <-giveUp:
		return nil
	case result := <-made:
		if result.Err == nil {
			in.size.Store(result.Val.(int64))
		}
		return result.Err
	}
}

func (f *filesystem) pinnedSize(version uint64, e entry) (size int64, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = f.panicked(cause)
		}
	}()
	pinned := f.pins.get(version)
	if pinned == nil {
		if pinned, err = f.pin(version, e); err != nil {
			return 0, err
		}
	}
	defer pinned.release()
	return pinned.Size(), nil
}
