package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"framefs/layout"
	"framefs/vfs"
	"framefs/vfs/mountpoint"
)

// The files of .framefs/.
const (
	statsFile  = "stats.json"
	errorsFile = "errors.jsonl"
	infoFile   = "mount.json"
)

// drainTime is how long requests that are under way get to finish once the mount has gone.
const drainTime = 2 * time.Second

// A server holds the flags of a mount.
type server struct {
	*config
	ttl        duration
	maxInodes  layout.Count
	allowOther bool
}

func newServer(flags *flagSets) *server {
	s := &server{config: newViewConfig(flags, ""), ttl: duration(time.Minute), maxInodes: 100_000}
	flags.own().Var(&s.ttl, "ttl", "how soon a changed, new or removed source shows")
	flags.own().BoolVar(&s.allowOther, "allow-other", false, "let other users, and Docker, read what their sources' modes allow")
	flags.group("Resources").Var(&s.maxInodes, "max-inodes", "files and folders that the kernel may keep warm")
	return s
}

// serve mounts sources on dir, calls ready, and returns once it is unmounted or ctx ends.
func (s *server) serve(ctx context.Context, sources []string, dir string, ready func(*pipeline) error) error {
	// A change waits in the scanner, then in the list of all episodes, then in the kernel.
	ttl := time.Duration(s.ttl)
	s.source.TTL = max(ttl/4, time.Millisecond)
	s.view.TTL = s.source.TTL
	s.source.MountPoint = dir

	p, err := s.open(ctx, sources)
	if err != nil {
		return err
	}
	defer p.close()
	root, err := p.tree(s.view)
	if err != nil {
		return err
	}
	info := newMountInfo(sources, s.cacheDir)
	done, err := vfs.Mount(dir, root, p.renderer, vfs.Options{
		Name:       deviceName(info.Sources),
		ModTime:    newestSource(sources),
		TTL:        ttl / 2,
		MaxInodes:  int(s.maxInodes),
		AllowOther: s.allowOther,
		Live: map[string]func() ([]byte, error){
			statsFile:  func() ([]byte, error) { return indentedJSON(p.counters.Snapshot()) },
			errorsFile: p.failures.JSONLines,
			infoFile:   func() ([]byte, error) { return indentedJSON(info) },
		},
		Counters: p.counters, Failures: p.failures, Log: p.log,
	})
	if err != nil {
		return err
	}
	mount, err := mountpoint.At(dir)
	if err == nil {
		err = ready(p)
	}
	if err != nil {
		return errors.Join(err, mountpoint.Detach(dir, true))
	}

	p.log.Info("mounted", "mountpoint", dir, "version", version)
	defer p.log.Info("unmounted", "mountpoint", dir)
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return p.stopServing(mount, done)
	}
}

// stopServing takes a mount away even if it is in use, since the process is about to end.
func (p *pipeline) stopServing(mount mountpoint.Mount, done <-chan struct{}) error {
	if now, _ := mountpoint.At(mount.Dir); now != mount {
		return nil // it was detached, and what is there now is another's
	}
	err := mountpoint.Detach(mount.Dir, false)
	if errors.Is(err, mountpoint.ErrBusy) {
		p.log.Warn("unmounting while busy", "holders", strings.Join(mountpoint.Holders(mount.Dir), "; "))
		err = mountpoint.Detach(mount.Dir, true)
	}
	select {
	case <-done:
	case <-time.After(drainTime):
	}
	return err
}

func indentedJSON(value any) ([]byte, error) {
	data, err := json.MarshalIndent(value, "", "  ")
	return append(data, '\n'), err
}

// deviceName is the source if there is just one, which is how mount -a knows its fstab line is done.
func deviceName(sources []string) string {
	if len(sources) == 1 {
		return sources[0]
	}
	return "framefs"
}

func newestSource(sources []string) time.Time {
	newest := time.Unix(0, 0)
	for _, path := range localSources(sources) {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(newest) {
			newest = info.ModTime()
		}
	}
	return newest
}
