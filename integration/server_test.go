package integration

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// A served is a running framefs serve.
type served struct {
	t      testing.TB
	url    string
	cmd    *exec.Cmd
	stderr strings.Builder // whole once it has stopped
	client http.Client
}

// serve serves sources, with flags among them, until the test ends.
func serve(t testing.TB, args ...string) *served {
	t.Helper()
	return startServer(t, command(t, append([]string{"serve"}, args...)...))
}

func startServer(t testing.TB, cmd *exec.Cmd) *served {
	t.Helper()
	s := &served{t: t, cmd: cmd, client: http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
	cmd.Stderr = &s.stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.stop(syscall.SIGTERM) })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("serve printed no URL: %v", err)
	}
	s.url = strings.TrimSuffix(line, "\n")
	return s
}

// stop sends a signal, at which the server must end well, unless it is SIGKILL.
func (s *served) stop(signal syscall.Signal) {
	if s.cmd.ProcessState != nil {
		return
	}
	s.client.CloseIdleConnections()
	_ = s.cmd.Process.Signal(signal) // Wait tells if it had ended
	if err := s.cmd.Wait(); err != nil && signal != syscall.SIGKILL {
		s.t.Errorf("serve: %v\n%.8000s", err, &s.stderr)
	}
}

// urlOf returns the URL of a path in the tree.
func (s *served) urlOf(name string) string {
	return s.url + (&url.URL{Path: "/" + name}).EscapedPath()
}

// fetch makes a request, with headers as names and values in turn. It is safe for concurrent use.
func (s *served) fetch(method, url string, headers ...string) (*http.Response, []byte) {
	s.t.Helper()
	request, _ := http.NewRequestWithContext(s.t.Context(), method, url, nil)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := s.client.Do(request)
	if err != nil {
		s.t.Error(err)
		return new(http.Response), nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Errorf("%s: %v", url, err)
	}
	return response, body
}

func (s *served) read(name string) []byte {
	s.t.Helper()
	response, body := s.fetch(http.MethodGet, s.urlOf(name))
	if response.StatusCode != http.StatusOK {
		s.t.Errorf("%s: %s: %s", name, response.Status, body)
	}
	return body
}

// readRange returns the bytes from start to end-1.
func (s *served) readRange(name string, start, end int) []byte {
	s.t.Helper()
	response, body := s.fetch(http.MethodGet, s.urlOf(name), "Range", fmt.Sprintf("bytes=%d-%d", start, end-1))
	if response.StatusCode != http.StatusPartialContent {
		s.t.Errorf("%s, from %d to %d: %s: %.200s", name, start, end, response.Status, body)
	}
	return body
}

func (s *served) readJSON(name string, into any) {
	s.t.Helper()
	if err := json.Unmarshal(s.read(name), into); err != nil {
		s.t.Fatalf("%s: %v", name, err)
	}
}

// files returns the paths of all the files below a folder, by its listings.
func (s *served) files(folder string) (paths []string) {
	var listing struct {
		Entries []struct {
			Name string
			Dir  bool
		}
	}
	s.readJSON(folder, &listing)
	for _, entry := range listing.Entries {
		if below := path.Join(folder, entry.Name); entry.Dir {
			paths = append(paths, s.files(below)...)
		} else {
			paths = append(paths, below)
		}
	}
	return paths
}

func (s *served) counter(name string) int64 {
	s.t.Helper()
	return counterIn(s.t, s.read(".framefs/stats.json"), name)
}

func (s *served) wantBetween(counter string, least, most int64) {
	s.t.Helper()
	if got := s.counter(counter); got < least || got > most {
		s.t.Errorf("%s is %d, want from %d to %d", counter, got, least, most)
	}
}

func (s *served) tryPlan(lines []string, args ...string) result {
	cmd := command(s.t, slices.Concat([]string{"plan", "--server", s.url}, args)...)
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n"))
	return finish(s.t, cmd)
}

// plan sends a plan that must be taken, and returns the lines that it prints.
func (s *served) plan(lines []string, args ...string) []string {
	s.t.Helper()
	r := s.tryPlan(lines, args...)
	r.want(s.t, 0)
	return linesOf(r.stdout)
}
