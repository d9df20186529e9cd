package integration

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"framefs/internal/stats"
	"framefs/internal/testkit"
	"framefs/vfs/mountpoint"
)

// patience bounds every wait, so that a hang fails one test and not the run.
const patience = 3 * time.Minute

var (
	program    string // the built binary
	buildFlags []string

	givenProgram = flag.String("program", "", "the absolute path of a framefs to test, in place of a new build")
)

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		return // nearly every test here mounts
	}
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	if program = *givenProgram; program != "" {
		m.Run()
		return nil
	}
	dir, err := os.MkdirTemp("", "framefs-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "framefs")
	build := exec.Command("go", slices.Concat([]string{"build", "-o", program}, buildFlags, []string{"./cmd/framefs"})...)
	build.Dir = testkit.Root()
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build framefs: %w\n%s", err, out)
	}
	m.Run()
	return nil
}

// homes holds a folder for each running test, with its cache and any reports of the race detector.
var homes sync.Map

func homeOf(t testing.TB) string {
	if home, ok := homes.Load(t); ok {
		return home.(string)
	}
	home, raced := homes.LoadOrStore(t, t.TempDir())
	if !raced {
		t.Cleanup(func() {
			homes.Delete(t)
			reports, _ := filepath.Glob(filepath.Join(home.(string), "race.*"))
			for _, report := range reports {
				t.Errorf("framefs had a data race:\n%s", readFile(t, report))
			}
		})
	}
	return home.(string)
}

// cacheDirOf is the default --cache-dir of all that a test runs. Each test and subtest has its own.
func cacheDirOf(t testing.TB) string { return filepath.Join(homeOf(t), "framefs") }

// command returns framefs, ready to start. It is killed if it outlasts the test's patience.
func command(t testing.TB, args ...string) *exec.Cmd {
	home := homeOf(t)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+home, "GORACE=atexit_sleep_ms=0 log_path="+filepath.Join(home, "race"))
	return cmd
}

// A result is how a run of framefs ended.
type result struct {
	stdout, stderr string
	status         int
}

// try runs framefs to its end, whatever its status.
func try(t testing.TB, args ...string) result {
	t.Helper()
	return finish(t, command(t, args...))
}

// finish runs a command to its end, whatever its status.
func finish(t testing.TB, cmd *exec.Cmd) result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("%s: %v", cmd, err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// framefs runs a command that must succeed, and returns its standard output.
func framefs(t testing.TB, args ...string) string {
	t.Helper()
	r := try(t, args...)
	r.want(t, 0)
	return r.stdout
}

// want checks the exit status, and that standard error has each of the phrases.
func (r result) want(t testing.TB, status int, phrases ...string) {
	t.Helper()
	if r.status != status {
		t.Fatalf("exit status %d, want %d\n%s%s", r.status, status, r.stdout, r.stderr)
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.stderr, phrase) {
			t.Errorf("standard error lacks %q:\n%s", phrase, r.stderr)
		}
	}
}

// A mounted is a live mount.
type mounted struct {
	t       testing.TB
	dir     string
	pid     int // of the daemon
	logFile string
}

// mount mounts sources, with flags among them, until the test ends.
func mount(t testing.TB, args ...string) *mounted {
	t.Helper()
	m := newMounted(t)
	framefs(t, slices.Concat([]string{"mount", "--log-file", m.logFile}, args, []string{m.dir})...)
	m.findDaemon()
	return m
}

// newMounted returns a mount point that does not exist yet, and is cleared when the test ends.
func newMounted(t testing.TB) *mounted {
	homeOf(t) // outlives the mount
	parent, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m := &mounted{t: t, dir: filepath.Join(parent, "mnt"), logFile: filepath.Join(parent, "log")}
	t.Cleanup(func() {
		if log, _ := os.ReadFile(m.logFile); t.Failed() && len(log) > 0 {
			t.Logf("the daemon's log:\n%.8000s", log)
		}
		if !m.isMounted() {
			return
		}
		if r := m.tryUnmount(); r.status != 0 {
			t.Errorf("unmount: %s", r.stderr)
			_ = mountpoint.Detach(m.dir, true)
			if m.pid != 0 {
				_ = syscall.Kill(m.pid, syscall.SIGKILL)
			}
		}
	})
	return m
}

func (m *mounted) findDaemon() {
	m.t.Helper()
	var info struct{ PID int }
	m.readJSON(".framefs/mount.json", &info)
	m.pid = info.PID
}

func (m *mounted) isMounted() bool {
	_, err := mountpoint.At(m.dir)
	return err == nil
}

// unmount unmounts before the test ends, as for a second mount on the same cache.
func (m *mounted) unmount() {
	m.t.Helper()
	m.tryUnmount().want(m.t, 0)
}

// tryUnmount tries again for a moment while the mount is busy: a process that a parallel test is
// starting holds copies of this test's descriptors until its exec.
func (m *mounted) tryUnmount() result {
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		last := time.Since(start) > time.Second
		if r := try(m.t, "unmount", m.dir); r.status == 0 || last || !strings.Contains(r.stderr, "busy") {
			return r
		}
	}
}

func (m *mounted) path(elements ...string) string {
	return filepath.Join(m.dir, filepath.Join(elements...))
}

func (m *mounted) read(name string) []byte {
	m.t.Helper()
	return readFile(m.t, m.path(name))
}

func (m *mounted) readJSON(name string, into any) {
	m.t.Helper()
	if err := json.Unmarshal(m.read(name), into); err != nil {
		m.t.Fatalf("%s: %v", name, err)
	}
}

// list returns the names in a folder, sorted.
func (m *mounted) list(name string) []string {
	m.t.Helper()
	entries, err := os.ReadDir(m.path(name))
	if err != nil {
		m.t.Fatal(err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// counter returns a number of stats.json, which must be there.
func (m *mounted) counter(name string) int64 {
	m.t.Helper()
	return counterIn(m.t, m.read(".framefs/stats.json"), name)
}

func counterIn(t testing.TB, text []byte, name string) int64 {
	t.Helper()
	var counters map[string]int64
	err := json.Unmarshal(text, &counters)
	n, ok := counters[name]
	if err != nil || !ok {
		t.Fatalf("stats.json has no %q: %v: %s", name, err, text)
	}
	return n
}

// failures returns the lines of errors.jsonl.
func (m *mounted) failures() []stats.Failure {
	m.t.Helper()
	var failures []stats.Failure
	for line := range bytes.Lines(m.read(".framefs/errors.jsonl")) {
		var f stats.Failure
		if err := json.Unmarshal(line, &f); err != nil {
			m.t.Fatalf("errors.jsonl: %v: %s", err, line)
		}
		failures = append(failures, f)
	}
	return failures
}

// wantFailure checks that one line of errors.jsonl has all the phrases.
func (m *mounted) wantFailure(phrases ...string) {
	m.t.Helper()
	failures := m.failures()
	for _, f := range failures {
		line := f.Path + " " + f.Source + " " + f.Error
		if !slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(line, p) }) {
			return
		}
	}
	m.t.Errorf("no line of errors.jsonl has %q: %+v", phrases, failures)
}

// eventually waits until something has happened.
func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for start := time.Now(); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > patience/6 {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
