package av

// #include "av.h"
import "C"

import (
	"errors"
	"io"
	"runtime/cgo"

	"github.com/asticode/go-astiav"
)

// input is the file behind a Demuxer.
type input struct {
	*io.SectionReader
	err error // the first failure to read, which FFmpeg would take for a damaged file
}

//export framefsRead
func framefsRead(handle C.uintptr_t, buffer *C.uint8_t, size C.int) C.int {
	in := cgo.Handle(handle).Value().(*input)
	if in.err != nil {
		return C.int(astiav.ErrEio)
	}
	n, err := in.Read(view(buffer, int(size)))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		in.err = err
		return C.int(astiav.ErrEio)
	case n == 0:
		return C.int(astiav.ErrEof)
	}
	return C.int(n)
}

//export framefsSeek
func framefsSeek(handle C.uintptr_t, offset C.int64_t, whence C.int) C.int64_t {
	in := cgo.Handle(handle).Value().(*input)
	if whence == C.AVSEEK_SIZE {
		return C.int64_t(in.Size())
	}
	at, err := in.Seek(int64(offset), int(whence))
	if err != nil {
		return C.int64_t(astiav.ErrEio)
	}
	return C.int64_t(at)
}
