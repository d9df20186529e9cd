package cache

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
)

// errDamaged reports a file that fails its checksum, is cut short, or is of another format.
var errDamaged = errors.New("damaged, or written by another version of framefs")

// An id is the hash of a key. It names the key's file, and goes into the file's checksums, so that
// a file under another's name is seen to be damaged.
type id [16]byte

func idOf(parts ...string) id {
	h := sha256.New()
	for _, p := range parts {
		fmt.Fprintf(h, "%d:%s", len(p), p)
	}
	return id(h.Sum(nil))
}

func (i id) String() string { return hex.EncodeToString(i[:]) }

// A folder is where a cache keeps its files. It may be deleted at any time, and is then made again.
type folder struct {
	dir    string
	mode   fs.FileMode // of folders; files get the same less the x bits
	log    *slog.Logger
	warned sync.Once
}

const (
	privateMode fs.FileMode = 0o700
	sharedMode  fs.FileMode = 0o777 // less the umask
	tempSuffix              = ".tmp"
)

// path is where the file with that id is kept, within one area of the folder.
func (f *folder) path(area string, i id, suffix string) string {
	name := i.String()
	return filepath.Join(f.dir, area, name[:2], name+suffix)
}

// create opens a file for reading and writing, making it and its folders if they are missing.
func (f *folder) create(path string, flags int) (*os.File, error) {
	open := func() (*os.File, error) { return os.OpenFile(path, flags|os.O_RDWR|os.O_CREATE, f.mode&^0o111) }
	file, err := open()
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(path), f.mode); err != nil {
		return nil, err
	}
	return open()
}

// createTemp makes a new file that can be renamed to path.
func (f *folder) createTemp(path string) (*os.File, error) {
	return f.create(path+"."+rand.Text()+tempSuffix, os.O_EXCL)
}

// replace puts a whole file at path. It does not sync: what a power cut spoils fails its checksum.
func (f *folder) replace(path string, data []byte) error {
	file, err := f.createTemp(path)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// warn reports the folder's first failure. A missing file is a miss and not a failure.
func (f *folder) warn(err error) {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return
	}
	f.warned.Do(func() {
		if errors.Is(err, errDamaged) {
			f.log.Warn("the cache holds a bad file, which is made again", "dir", f.dir, "error", err)
		} else {
			f.log.Warn("the cache cannot be used, so work is repeated; free some space or choose another folder", "dir", f.dir, "error", err)
		}
	})
}
