package source

import (
	"framefs/source/format"
	"framefs/source/store"
)

// formats holds all that the scanner knows besides videos. Of each kind, the first that fits wins.
type formats struct {
	folders   []format.Folder
	archives  []format.File // known wherever they are found
	manifests []format.File // known only when named as a source
	twins     []format.Twin
}

func newFormats(env format.Env, opts Options) formats {
	return formats{}
}

// newSchemes returns the stores that URLs may name.
func newSchemes(opts Options) map[string]func(host string) (store.FS, error) {
	return nil
}

// fileFormat returns the format, of those given, that a file's name belongs to.
func fileFormat(among []format.File, name string) (f format.File, stem string, ok bool) {
	for _, f := range among {
		if stem, ok := f.Stem(name); ok {
			return f, stem, true
		}
	}
	return nil, "", false
}
