package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A condaRecord is what an environment knows of one of its packages.
type condaRecord struct {
	Name, Version, License, URL string
	Files                       []string
	Extracted                   string `json:"extracted_package_dir"`
}

// condaPackages returns the packages of an environment that hold any of the libraries.
func condaPackages(environment string, libraries []string) ([]component, error) {
	unowned := map[string]bool{}
	for _, library := range libraries {
		unowned["lib/"+library] = true
	}
	records, err := fs.Glob(os.DirFS(environment), "conda-meta/*.json")
	if err != nil {
		return nil, err
	}
	var components []component
	for _, name := range records {
		var record condaRecord
		if err := readJSON(filepath.Join(environment, name), &record); err != nil {
			return nil, err
		}
		var held []string
		for _, file := range record.Files {
			if unowned[file] {
				delete(unowned, file)
				held = append(held, filepath.Base(file))
			}
		}
		if len(held) == 0 {
			continue
		}
		c, err := record.describe(environment, held)
		if err != nil {
			return nil, fmt.Errorf("find the licence of %s: %w; if conda's package cache was cleaned, "+
				"remove %s and run this again", record.Name, err, environment)
		}
		components = append(components, c)
	}
	if len(unowned) > 0 {
		return nil, fmt.Errorf("no package of %s holds %q", environment, slices.Sorted(maps.Keys(unowned)))
	}
	return components, nil
}

// describe reads the package's info folder, which conda leaves in its cache and does not install.
func (r condaRecord) describe(environment string, libraries []string) (component, error) {
	var about struct{ Home string }
	if err := readJSON(filepath.Join(r.Extracted, "info", "about.json"), &about); err != nil {
		return component{}, err
	}
	c := component{name: r.Name + " " + r.Version, facts: []string{
		"Licence: " + r.License,
		"Libraries: " + strings.Join(libraries, ", "),
		"Home: " + about.Home,
		"Package: " + r.URL,
	}}
	for _, file := range r.Files {
		if strings.HasPrefix(file, "share/licenses/") {
			c.texts = append(c.texts, filepath.Join(environment, file))
		}
	}
	err := filepath.WalkDir(filepath.Join(r.Extracted, "info", "licenses"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			c.texts = append(c.texts, path)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	return c, err
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
