package serve

import (
	"bytes"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"framefs/internal/brief"
	"framefs/internal/dataset"
)

// The folder at the root that opens by name, as on a mount, and what a server has in it beside Options.Live.
const (
	liveFolder  = ".framefs"
	pageFolder  = liveFolder + "/page/"
	controlPath = liveFolder + "/control"
)

const policyHeader = "Content-Security-Policy"

// A request is one that has the token.
type request struct {
	*http.Request
	names  []string
	path   string // names, joined
	source string // of what the path stands for, once that is known
}

// A badRequest is the client's mistake, and no failure of the tree.
type badRequest struct {
	error
	status int
}

func (s *Server) handle(out http.ResponseWriter, in *http.Request) {
	header := out.Header()
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "private, no-cache")
	header.Set(policyHeader, "sandbox") // a source's file must not run where it could read the token

	token, names := splitURL(in.URL)
	if subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1 {
		header.Set("Connection", "close")
		http.Error(out, "the token is missing or wrong; begin with the URL that framefs serve printed", http.StatusForbidden)
		return
	}
	start := time.Now()
	w, r := newResponse(out, in), &request{Request: in, names: names, path: strings.Join(names, "/")}
	err := s.route(w, r)
	if err == nil {
		err = w.finish()
	}
	if err != nil {
		s.fail(w, r, err)
	}
	s.opts.Log.Debug("answered", "path", r.path, "took", time.Since(start))
}

// recoverAs, when deferred, turns a panic into an error. A source's own code reads other people's files.
func recoverAs(err *error, log *slog.Logger) {
	if cause := recover(); cause != nil {
		log.Error("internal error", "stack", string(debug.Stack()))
		*err = fmt.Errorf("internal error: %v; please report it", cause)
	}
}

func (s *Server) route(w *response, r *request) (err error) {
	defer recoverAs(&err, s.opts.Log)
	switch {
	case r.Method == http.MethodPost && r.path == controlPath:
		w.Header().Set("Content-Type", plainText)
		return s.opts.Control(r.Context(), r.Body, w)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		return badRequest{errors.New("the tree is read-only; use GET or HEAD"), http.StatusMethodNotAllowed}
	case slices.ContainsFunc(r.names, func(name string) bool { return !isName(name) }):
		return errNoEntry
	case r.path == "":
		w.Header().Set("Vary", "Accept")
	}
	switch {
	case s.opts.Page != nil && r.wantsPage():
		return s.servePage(w, r)
	case r.path != "" && r.names[0] == liveFolder:
		return s.serveLive(w, r)
	}
	s.requests.Add(1)
	err = s.serveTree(w, r)
	if errors.Is(err, dataset.ErrChanged) && !w.started {
		w.forgetFile()
		err = s.serveTree(w, r)
	}
	return err
}

func (r *request) endsInSlash() bool { return strings.HasSuffix(r.URL.Path, "/") }

func (r *request) wantsPage() bool {
	return r.path == "" && strings.Contains(r.Header.Get("Accept"), "text/html") || strings.HasPrefix(r.path+"/", pageFolder)
}

func (s *Server) servePage(w *response, r *request) error {
	if r.path == "" && !r.endsInSlash() { // the page's relative links would lose the token
		http.Redirect(w, r.Request, "/"+s.token+"/", http.StatusFound)
		return nil
	}
	leave, err := s.transfers.admit(r.Context(), w)
	if err != nil {
		return err
	}
	defer leave()
	stripped := r.Clone(r.Context())
	stripped.URL.Path, stripped.URL.RawPath = "/"+r.path, ""
	if r.path != "" && r.endsInSlash() {
		stripped.URL.Path += "/"
	}
	w.Header().Del(policyHeader)
	s.opts.Page.ServeHTTP(w, stripped)
	return nil
}

func (s *Server) serveLive(w *response, r *request) error {
	if r.path == liveFolder {
		var items dataset.Items
		for _, name := range slices.Sorted(maps.Keys(s.opts.Live)) {
			items = append(items, dataset.Item{Name: name})
		}
		return serveListing(w, r, items)
	}
	read, ok := s.opts.Live[strings.TrimPrefix(r.path, liveFolder+"/")]
	if !ok || r.endsInSlash() {
		return errNoEntry
	}
	data, err := read()
	if err == nil {
		w.Header().Set("Content-Type", contentType(r.path))
		http.ServeContent(w, r.Request, "", time.Time{}, bytes.NewReader(data))
	}
	return err
}

func (s *Server) serveTree(w *response, r *request) error {
	node, err := walk(r.Context(), s.root, r.names)
	r.source = node.Source
	switch {
	case err != nil:
		return err
	case node.Dir == nil && r.endsInSlash():
		return errNoEntry
	case node.Dir == nil:
		return s.serveFile(w, r, node.Recipe)
	}
	names, err := node.Dir.List(r.Context())
	if err != nil {
		return asNoEntry(err)
	}
	if r.path == "" {
		names = without(names, liveFolder)
	}
	return serveListing(w, r, names)
}

// fail tells the client of an error, and records it if it is a failure of the tree.
func (s *Server) fail(w *response, r *request, err error) {
	status, gone := http.StatusInternalServerError, w.err != nil || r.Context().Err() != nil
	if bad, ok := errors.AsType[badRequest](err); ok {
		status = bad.status
	} else if errors.Is(err, errNoEntry) {
		status = http.StatusNotFound
	} else if !gone {
		s.opts.Failures.Add(r.path, r.source, err)
	}
	if gone || w.started {
		panic(http.ErrAbortHandler) // which is how net/http is told to drop the connection
	}
	w.forgetFile()
	http.Error(w.ResponseWriter, brief.Line(err.Error()), status)
}
