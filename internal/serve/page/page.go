// Package page is what `framefs serve` shows in a browser: a few static files, and the JSON that they ask for.
//
// It serves no pictures. The script reads those from the tree, at the paths that a layout.Inventory gives.
package page

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"

	"framefs/internal/dataset"
	"framefs/internal/recipe"
	"framefs/internal/render"
	"framefs/internal/serve"
	"framefs/layout"
)

// prefix begins every path of the page but the root.
const prefix = "/.framefs/page/"

// contentPolicy lets the page reach only its own server, and run only its own scripts. Under trusted types the
// browser refuses to parse any string as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

var (
	//go:embed index.html assets
	files embed.FS
	index = template.Must(template.ParseFS(files, "index.html"))
)

// An Inventory is the episodes to show, as layout.Inventory has them.
type Inventory interface {
	Episodes(ctx context.Context) (n int, pathOf func(i int) string, _ error)
	Episode(ctx context.Context, path string) (*layout.Listed, error)
}

// A Renderer reads captions and lowdim, as render.Renderer does.
type Renderer interface {
	Open(context.Context, recipe.Recipe) (render.Content, error)
	EachLowdim(context.Context, recipe.LowdimSelection, func(i int, fields []dataset.Field) error) error
}

// Options say what the page shows.
type Options struct {
	Title     string
	Inventory Inventory
	Renderer  Renderer
	Threads   int // how many episodes a search loads at once, and how many windows of lowdim are held
}

type page struct {
	Options
	notes notes
}

// New returns the handler of the root, and of all below /.framefs/page/.
func New(o Options) http.Handler {
	p, mux := &page{Options: o}, http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = index.Execute(w, visible(o.Title)) // it fails only if the client has gone
	})
	mux.Handle("GET "+prefix+"assets/{name}", http.StripPrefix(prefix, http.FileServerFS(files)))
	mux.Handle("GET "+prefix+"episodes", answer(p.search))
	mux.Handle("GET "+prefix+"episode", answer(p.episode))
	mux.Handle("GET "+prefix+"lowdim", serve.InTurn(o.Threads, answer(p.lowdim)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Referrer-Policy", "no-referrer") // the URL holds the token
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// answer serves the result of a query as JSON.
func answer[T any](query func(context.Context, url.Values) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch result, err := query(r.Context(), r.URL.Query()); {
		case errors.Is(err, fs.ErrNotExist):
			http.Error(w, cause(err), http.StatusNotFound)
		case err != nil:
			http.Error(w, cause(err), http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(result) // it fails only if the client has gone
		}
	}
}
