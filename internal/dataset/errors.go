package dataset

import (
	"errors"
	"fmt"
	"io/fs"
)

// ErrBadData marks a fault of the data itself: the same files would fail in the same way on any machine.
// The code that finds such a fault marks it. Only a marked error may be remembered, or make an episode a
// bad one.
var ErrBadData = errors.New("a fault of the data")

// BadData returns err, in the same words, as an error that is ErrBadData. It returns nil for nil. err must
// not come from reading: around code that both reads and parses, use Parse.
func BadData(err error) error {
	if err == nil {
		return nil
	}
	return badData{err}
}

// BadDataf is fmt.Errorf for a fault of the data.
func BadDataf(format string, args ...any) error { return badData{fmt.Errorf(format, args...)} }

type badData struct{ error }

func (badData) Is(target error) bool { return target == ErrBadData }
func (b badData) Unwrap() error      { return b.error }

// IsTransient reports whether err is a failure that is not marked as a fault of the data: a failed read, a
// process that could not start, a limit of this machine. Trying again may help, so it is never remembered,
// never skipped, and never blamed on the file.
func IsTransient(err error) bool { return err != nil && !errors.Is(err, ErrBadData) }

// Existing wraps the failure of something that a folder lists. If err is fs.ErrNotExist, because a file
// that it needs is missing, the result is not: that would tell a reader that the listed name does not exist.
func Existing(err error) error {
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case errors.Is(err, ErrBadData):
		return BadData(errors.New(err.Error()))
	}
	return errors.New(err.Error())
}

// CatchPanic, when deferred, turns a panic into an error. A goroutine that reads a source needs it, so that one
// malformed file cannot end the daemon.
func CatchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v; please report it", cause)
	}
}

// ErrCaution marks a fault that the user should hear of, though every file can be made in spite of it.
var ErrCaution = errors.New("a fault that loses nothing")

// Caution returns fault, in the same words, as an error that is ErrCaution.
func Caution(fault error) error { return caution{fault} }

type caution struct{ error }

func (caution) Is(target error) bool { return target == ErrCaution }

// ErrAmbiguous marks a caution about data that can be read in more than one way.
var ErrAmbiguous = errors.New("it can be read in more than one way")

// Ambiguous returns fault, in the same words, as an error that is ErrAmbiguous and ErrCaution.
func Ambiguous(fault error) error { return ambiguous{fault} }

type ambiguous struct{ error }

func (ambiguous) Is(target error) bool { return target == ErrAmbiguous || target == ErrCaution }
