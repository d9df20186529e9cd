package layout

import (
	"context"
	"errors"
	"io/fs"

	"framefs/dataset"
)

// existing is for the failure of something that is listed. If the cause is a missing file, it keeps
// the words but not the identity, which would say that the listed name does not exist.
func existing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New(err.Error())
	}
	return err
}

// passing reports whether err says nothing about the data, so that it makes no episode a bad one.
func passing(err error) bool {
	return errors.Is(err, dataset.ErrUnavailable) || errors.Is(err, dataset.ErrChanged) ||
		errors.Is(err, context.Canceled)
}

// report tells of an episode that a view leaves out without an error, if err shows it to be bad.
func (t *tree) report(path, source string, err error) {
	if t.Report != nil && err != nil && !passing(err) {
		t.Report(path, source, err)
	}
}
