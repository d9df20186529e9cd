package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"framefs/internal/recipe"
	"framefs/layout"
)

// huge is more than the buffers of a connection take.
const huge = 24 << 20

func zeros(key string, size, good int64) layout.Node {
	return layout.Node{Recipe: fakeFile{Bytes: recipe.Bytes(key), size: size, good: good}}
}

func TestAFailureIsAStatusOrAResetButNeverAShortFile(t *testing.T) {
	s := start(t, fakeDir{"f": zeros("f", 4*chunkSize, 2*chunkSize)})
	response := s.want(500, errBroken.Error(), "/f", "Range", fmt.Sprintf("bytes=%d-", 3*chunkSize))
	if stale := response.Header.Get("ETag") + response.Header.Get("Content-Range"); stale != "" {
		t.Errorf("the error has the file's headers: %s", stale)
	}
	for _, ranges := range []string{"", fmt.Sprintf("bytes=0-%d,-5", chunkSize)} {
		request, _ := http.NewRequest(http.MethodGet, s.url+"/f", nil)
		request.Header.Set("Range", ranges)
		response, err := new(http.Transport).RoundTrip(request)
		if err == nil {
			_, err = io.ReadAll(response.Body)
		}
		if !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("ranges %q: got %v, want a reset", ranges, err)
		}
	}
	if s.errors() != 3 || s.open.Load() != 0 {
		t.Errorf("%d errors were recorded, and %d files are open", s.errors(), s.open.Load())
	}
}

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	s := start(t, fakeDir{"f": {Recipe: scripted(func(context.Context) error { panic("oh") })}, "no recipe": {}})
	s.want(500, "internal error: oh", "/f")
	s.want(500, "internal error", "/no%20recipe")
	request, _ := http.NewRequest(http.MethodGet, s.url+"/f", nil)
	request.Header.Set("Range", "bytes=0-0,5-5")
	if _, err := new(http.Transport).RoundTrip(request); err == nil || s.errors() != 3 {
		t.Errorf("several ranges gave %v, and %d errors were recorded", err, s.errors())
	}
}

func TestAReadEndsWhenItsClientGoes(t *testing.T) {
	client, leave := context.WithCancel(t.Context())
	s := start(t, fakeDir{"f": {Recipe: scripted(func(ctx context.Context) error {
		leave()
		<-ctx.Done()
		return ctx.Err()
	})}})
	request, _ := http.NewRequestWithContext(client, http.MethodGet, s.url+"/f", nil)
	_, err := new(http.Transport).RoundTrip(request)
	eventually(t, "the request has ended", func() bool { return s.transfers.count() == 0 })
	if !errors.Is(err, context.Canceled) || s.errors() != 0 {
		t.Errorf("got %v, and %d errors were recorded", err, s.errors())
	}
}

func TestAFileIsMadeOnceForItsHeadAndItsRanges(t *testing.T) {
	s := start(t, fakeDir{"f": zeros("f", 100, 100)})
	settle := func() { eventually(t, "the request has ended", func() bool { return s.transfers.count() == 0 }) }
	etag := s.send(http.MethodHead, "/f").Header.Get("ETag")
	for _, span := range []string{"0-9", "-10", "0-0,50-59"} {
		settle()
		s.want(206, "\x00", "/f", "Range", "bytes="+span, "If-Range", etag)
	}
	settle()
	s.want(416, "", "/f", "Range", "bytes=100-")
	settle()
	s.want(200, string(make([]byte, 100)), "/f", "Range", "bytes=0-0", "If-Range", `"another"`)
	settle()
	s.want(304, "", "/f", "If-None-Match", etag)
	if s.opened.Load() != 1 || s.open.Load() != 0 {
		t.Errorf("it was opened %d times, and %d are still open", s.opened.Load(), s.open.Load())
	}
}

func TestSlowClientsShareOneBudgetAndStillGetTheirFiles(t *testing.T) {
	root := fakeDir{}
	for i := range 6 {
		root[fmt.Sprint(i)] = layout.Node{Recipe: fakeFile{recipe.Bytes{byte(i)}, huge, huge, true}}
	}
	s := start(t, root)
	var stalled []*http.Response
	for name := range root {
		stalled = append(stalled, s.send(http.MethodGet, "/"+name))
	}
	eventually(t, "they hold little", func() bool { return s.resident.Load() <= idleBytes })
	for _, response := range stalled {
		if n, err := io.Copy(io.Discard, response.Body); n != huge || err != nil {
			t.Errorf("read %d bytes: %v", n, err)
		}
	}
	eventually(t, "all are closed", func() bool { return s.open.Load() == 0 })
}

func TestAStalledClientIsCutOffOnlyForOneThatWaits(t *testing.T) {
	const stall = 20 * time.Millisecond
	s := start(t, fakeDir{"f": zeros("f", huge, huge), "small": textFile("hello")}, func(s *Server) { s.transfers = newTransfers(1, stall) })
	paused := s.send(http.MethodGet, "/f")
	time.Sleep(5 * stall)
	if n, err := io.Copy(io.Discard, paused.Body); n != huge || err != nil {
		t.Errorf("alone, it read %d bytes: %v", n, err)
	}
	eventually(t, "the request has ended", func() bool { return s.transfers.count() == 0 })
	stalled := s.send(http.MethodGet, "/f")
	s.want(200, "hello", "/small")
	if _, err := io.Copy(io.Discard, stalled.Body); !errors.Is(err, syscall.ECONNRESET) || s.errors() != 0 {
		t.Errorf("got %v and %d recorded errors, want a reset and none", err, s.errors())
	}
}

func TestAStalledReaderOfThePageIsCutOffToo(t *testing.T) {
	s := start(t, fakeDir{"small": textFile("hello")}, func(s *Server) {
		s.transfers = newTransfers(1, 20*time.Millisecond)
		s.opts.Page = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, huge)) })
	})
	stalled := s.send(http.MethodGet, "/.framefs/page/lowdim")
	s.want(200, "hello", "/small")
	if _, err := io.Copy(io.Discard, stalled.Body); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("got %v, want a reset", err)
	}
}

func TestAStalledReaderLosesItsTurnToOneThatWaits(t *testing.T) {
	s := start(t, fakeDir{}, func(s *Server) {
		s.opts.Page = newTransfers(1, 20*time.Millisecond).limit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, _ = io.WriteString(w, "hello"); strings.HasSuffix(r.URL.Path, "long") {
				_, _ = w.Write(make([]byte, huge))
			}
		}))
	})
	stalled := s.send(http.MethodGet, "/.framefs/page/long")
	s.want(200, "hello", "/.framefs/page/short")
	if _, err := io.Copy(io.Discard, stalled.Body); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("got %v, want a reset", err)
	}
}

func TestListings(t *testing.T) {
	s := start(t, fakeDir{".framefs": textFile(""), "a": textFile(""), "b": {Dir: fakeDir{}}, "caf\xe9": textFile("latin")})
	s.want(200, `{"entries":[{"name":"a","dir":false}],"total":3}`, "?limit=1")
	s.want(200, `{"entries":[{"name":"b","dir":true},{"name":"caf`, "/?offset=1&limit=9223372036854775807")
	s.want(200, `"dir":false,"escaped":"caf%E9"}],"total":3}`, "/")
	s.want(200, "latin", "/caf%E9")
	s.want(200, `{"entries":[],"total":3}`, "/?offset=7")
	s.want(200, `{"entries":[],"total":0}`, "/b/")
	s.want(400, "use a whole number", "/?offset=-1")
	s.want(400, "use a whole number", "/?limit=x")
}

func TestThePageGetsOnlyItsOwnPathsAndOnlyWithTheToken(t *testing.T) {
	const browser = "text/html,*/*"
	s := start(t, fakeDir{"x.html": textFile("<script>"), "d": {Dir: fakeDir{}}}, func(s *Server) {
		s.opts.Page = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "page at %s.", r.URL) })
	})
	if page := s.want(200, "page at /.", "/", "Accept", browser); page.Header.Get(policyHeader) != "" {
		t.Error("the page is in a sandbox")
	}
	if to := s.want(302, "", "", "Accept", browser).Header.Get("Location"); to != "/"+s.token+"/" {
		t.Errorf("the root leads to %s", to)
	}
	s.want(200, "page at /.framefs/page/a?q=1.", "/.framefs/page/a?q=1")
	s.want(404, "", "/.framefs/page/../x")
	s.want(403, "token", "x/.framefs/page/a")
	s.want(200, "entries", "/")
	s.want(200, "entries", "/d", "Accept", browser)
	file := s.want(200, "<script>", "/x.html", "Accept", browser)
	for name, want := range map[string]string{
		"Content-Type": "application/octet-stream", "X-Content-Type-Options": "nosniff", policyHeader: "sandbox", "Referrer-Policy": "no-referrer",
	} {
		if got := file.Header.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

// Each byte of each name is written plainly or as %XX, at random.
func TestEverySpellingOfAURLGivesItsNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringOfN(rapid.RuneFrom([]rune(`a./%2F+"{é @=,\`+"\x00")), 1, 5, -1)
		names, target := rapid.SliceOf(name).Draw(t, "names"), "/TOKEN"
		for _, name := range names {
			target += "/"
			for _, b := range []byte(name) {
				if strings.IndexByte("/% \x00", b) >= 0 || rapid.Bool().Draw(t, "escaped") {
					target += fmt.Sprintf("%%%02x", b)
				} else {
					target += string([]byte{b})
				}
			}
		}
		u, err := url.ParseRequestURI(target)
		if err != nil {
			t.Fatal(err)
		}
		if token, got := splitURL(u); token != "TOKEN" || !slices.Equal(got, names) {
			t.Fatalf("%s gives %q and %q, want %q", target, token, got, names)
		}
	})
}

func TestACallLocatesURLsAndPlainPaths(t *testing.T) {
	s := start(t, fakeDir{}, func(s *Server) {
		s.opts.Control = func(_ context.Context, request io.Reader, reply io.Writer) error {
			text, _ := io.ReadAll(request)
			_, err := fmt.Fprintf(reply, "got %s", text)
			return err
		}
	})
	call, err := NewCall(t.Context(), s.url+"/")
	if err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{
		s.url: ".", "": ".", s.url + "/a%20b/": "a b", "a%20b/": "a%20b", "/a//b/../c": "a/c",
		"..": "", "a/../../b": "", s.url + "/%2e%2e/": "", s.url + "/a%2fb": "", s.url + "x/a": "", s.url + "/%": "",
	} {
		if got, err := call.Locate(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q and %v, want %q", given, got, err, want)
		}
	}
	fmt.Fprint(call, "this")
	if reply, err := io.ReadAll(call); string(reply) != "got this" || err != nil {
		t.Errorf("the reply is %q: %v", reply, err)
	}
}

func TestOnlyLoopbackAndSocketsAreLocal(t *testing.T) {
	for ip, want := range map[string]bool{"127.0.0.1": true, "::1": true, "0.0.0.0": false, "::": false, "192.0.2.1": false} {
		if IsLocal(&net.TCPAddr{IP: net.ParseIP(ip)}) != want {
			t.Errorf("%s: want %v", ip, want)
		}
	}
	if !IsLocal(&net.UnixAddr{Name: "/a"}) {
		t.Error("a Unix socket is not local")
	}
}
