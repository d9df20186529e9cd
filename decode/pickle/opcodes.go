package pickle

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const opStop = '.'

// A container is a list, dict or set while it is filled. The memo may hold it before that is done.
type container struct {
	kind  byte  // 'l', 'd' or 's'
	items []any // a dict's keys and values take turns
}

type tuple []any

// step follows one opcode. The comments give the names that Python's pickletools has for them.
func (m *machine) step(op byte) {
	switch op {
	case 0x80: // PROTO
		m.uint(1)
	case 0x95: // FRAME
		m.uint(8)
	case '(': // MARK
		m.marks = append(m.marks, len(m.stack))
	case '0': // POP
		m.pop()
	case '1': // POP_MARK
		m.popMark()
	case '2': // DUP
		m.push(m.top())

	case 'p', 'q', 'r': // PUT, BINPUT, LONG_BINPUT
		m.memo[m.memoIndex(op == 'p', op == 'r')] = m.top()
	case 0x94: // MEMOIZE
		m.memo[len(m.memo)] = m.top()
	case 'g', 'h', 'j': // GET, BINGET, LONG_BINGET
		value, ok := m.memo[m.memoIndex(op == 'g', op == 'j')]
		if m.push(value); !ok {
			m.fail(errMalformed)
		}

	case ')': // EMPTY_TUPLE
		m.push(tuple{})
	case 0x85, 0x86, 0x87: // TUPLE1, TUPLE2, TUPLE3
		m.push(tuple(m.popN(int(op - 0x84))))
	case 't': // TUPLE
		m.push(tuple(m.popMark()))
	case ']': // EMPTY_LIST
		m.push(&container{kind: 'l'})
	case '}': // EMPTY_DICT
		m.push(&container{kind: 'd'})
	case 0x8f: // EMPTY_SET
		m.push(&container{kind: 's'})
	case 'l', 'd': // LIST, DICT
		m.push(&container{op, m.popMark()})
	case 0x91: // FROZENSET
		m.push(&container{'s', m.popMark()})
	case 'a': // APPEND
		m.extend('l', m.popN(1))
	case 'e': // APPENDS
		m.extend('l', m.popMark())
	case 's': // SETITEM
		m.extend('d', m.popN(2))
	case 'u': // SETITEMS
		m.extend('d', m.popMark())
	case 0x90: // ADDITEMS
		m.extend('s', m.popMark())

	case 'c', 'i': // GLOBAL, INST
		if m.push(m.global(m.line(), m.line())); op == 'i' {
			m.fail(errMalformed)
		}
	case 0x93: // STACK_GLOBAL
		names := m.popN(2)
		m.push(m.global(as[string](m, names[0]), as[string](m, names[1])))
	case 'R': // REDUCE
		call := m.popN(2)
		m.push(m.call(as[global](m, call[0]), as[tuple](m, call[1])))
	case 'b': // BUILD
		state := m.pop()
		m.build(m.top(), as[tuple](m, state))

	default:
		m.push(m.literal(op))
	}
}

func (m *machine) memoIndex(text, long bool) int {
	switch {
	case text:
		index, err := strconv.Atoi(m.line())
		if err != nil {
			m.fail(errMalformed)
		}
		return index
	case long:
		return int(m.uint(4))
	}
	return int(m.uint(1))
}

func (m *machine) extend(kind byte, items []any) {
	if c := as[*container](m, m.top()); c != nil && c.kind == kind {
		c.items = append(c.items, items...)
	} else {
		m.fail(errMalformed)
	}
}

// literal reads the value of an opcode that stands for a number, a string or a constant.
func (m *machine) literal(op byte) any {
	switch op {
	case 'N': // NONE
		return nil
	case 0x88, 0x89: // NEWTRUE, NEWFALSE
		return op == 0x88
	case 'K': // BININT1
		return int64(m.uint(1))
	case 'M': // BININT2
		return int64(m.uint(2))
	case 'J': // BININT
		return int64(int32(m.uint(4)))
	case 0x8a: // LONG1
		return twosComplement(m.counted(1))
	case 0x8b: // LONG4
		return twosComplement(m.counted(4))
	case 'G': // BINFLOAT
		return math.Float64frombits(bits.ReverseBytes64(m.uint(8)))
	case 0x8c, 'U': // SHORT_BINUNICODE, SHORT_BINSTRING
		return string(m.counted(1))
	case 'X', 'T': // BINUNICODE, BINSTRING
		return string(m.counted(4))
	case 0x8d: // BINUNICODE8
		return string(m.counted(8))
	case 'C': // SHORT_BINBYTES
		return m.counted(1)
	case 'B': // BINBYTES
		return m.counted(4)
	case 0x8e, 0x96: // BINBYTES8, BYTEARRAY8
		return m.counted(8)
	case 'I', 'L', 'F': // INT, LONG, FLOAT
		return m.decimal(op == 'F', m.line())
	case 'V': // UNICODE
		return unescape(m.line())
	}
	m.fail(fmt.Errorf("the opcode 0x%02x is of no use for arrays and plain containers", op))
	return nil
}

func twosComplement(data []byte) any {
	slices.Reverse(data)
	n := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return integer(n)
}

func integer(n *big.Int) any {
	if n.IsInt64() {
		return n.Int64()
	}
	return n
}

func (m *machine) decimal(isFloat bool, text string) any {
	const maxDigits = 4300 // as many as Python reads
	switch {
	case len(text) > maxDigits:
	case isFloat:
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return f
		}
	case text == "00" || text == "01":
		return text == "01"
	default:
		if n, ok := new(big.Int).SetString(strings.TrimSuffix(text, "L"), 10); ok {
			return integer(n)
		}
	}
	m.fail(errMalformed)
	return nil
}

var escape = regexp.MustCompile(`\\u[[:xdigit:]]{4}|\\U[[:xdigit:]]{8}`)

// unescape reads Python's raw-unicode-escape: Latin-1, with escapes for all else.
func unescape(text string) string {
	var latin strings.Builder
	for _, b := range []byte(text) {
		latin.WriteRune(rune(b))
	}
	return escape.ReplaceAllStringFunc(latin.String(), func(s string) string {
		code, _ := strconv.ParseUint(s[2:], 16, 32)
		return string(rune(code))
	})
}
