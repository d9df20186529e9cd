package pickle

import (
	"fmt"
	"strings"
)

// A global is a class or a function that a pickle may name.
type global int

const (
	ndarrayClass global = iota + 1
	dtypeClass
	reconstructFunc
	fromBufferFunc
	scalarFunc
	encodeFunc
	bytesClass
	complexClass
	setClass
	orderedDictClass
)

var globals = map[string]global{
	"numpy.ndarray":                      ndarrayClass,
	"numpy.dtype":                        dtypeClass,
	"numpy.core.multiarray._reconstruct": reconstructFunc,
	"numpy.core.multiarray.scalar":       scalarFunc,
	"numpy.core.numeric._frombuffer":     fromBufferFunc,
	"_codecs.encode":                     encodeFunc,
	"builtins.bytes":                     bytesClass,
	"builtins.bytearray":                 bytesClass,
	"builtins.complex":                   complexClass,
	"builtins.set":                       setClass,
	"builtins.frozenset":                 setClass,
	"collections.OrderedDict":            orderedDictClass,
}

// aliases maps the modules of numpy 2 and of Python 2 to those in globals.
var aliases = strings.NewReplacer("numpy._core.", "numpy.core.", "__builtin__", "builtins")

func (m *machine) global(module, name string) global {
	g, ok := globals[aliases.Replace(module)+"."+name]
	if !ok {
		m.fail(fmt.Errorf("it names %.200q, and only numpy arrays and plain containers are allowed", module+"."+name))
	}
	return g
}

// call returns what Python would get by calling g.
func (m *machine) call(g global, args tuple) any {
	switch n := len(args); {
	case m.err != nil:
	case g == reconstructFunc && n == 3 && args[0] == any(ndarrayClass):
		return &ndarray{}
	case g == fromBufferFunc && (n == 4 || n == 5):
		a := &ndarray{data: args[0], dtype: args[1], shape: args[2], fortran: args[3] == any("F")}
		if n == 5 {
			a.axes = args[4]
		}
		return a
	case g == scalarFunc && n == 2:
		return &ndarray{dtype: args[0], data: args[1], shape: tuple{}, scalar: true}
	case g == dtypeClass && n >= 1:
		return &dtype{code: as[string](m, args[0])}
	case g == encodeFunc && n == 2 && args[1] == any("latin1"):
		return m.latin1(as[string](m, args[0]))
	case g == bytesClass && n == 0:
		return []byte{}
	case g == bytesClass && n == 1:
		return as[[]byte](m, args[0])
	case g == complexClass && n == 2:
		return complex(as[float64](m, args[0]), as[float64](m, args[1]))
	case g == setClass && n == 1:
		if list := as[*container](m, args[0]); list != nil {
			return &container{'s', list.items}
		}
	case g == orderedDictClass && n == 0:
		return &container{kind: 'd'}
	}
	m.fail(errMalformed)
	return nil
}

func (m *machine) latin1(text string) []byte {
	if !m.spend(len(text)) {
		return nil
	}
	data := make([]byte, 0, len(text))
	for _, r := range text {
		data = append(data, byte(r))
	}
	return data
}

// build gives an object its state.
func (m *machine) build(object any, state tuple) {
	switch o := object.(type) {
	case *ndarray:
		if len(state) == 5 {
			o.shape, o.dtype, o.fortran, o.data = state[1], state[2], state[3] == any(true), state[4]
			return
		}
	case *dtype:
		if len(state) >= 8 {
			o.state = state
			return
		}
	}
	m.fail(errMalformed)
}
