package pickle_test

import (
	"bytes"
	"strings"
	"testing"

	"framefs/decode/pickle"
	writepickle "framefs/encode/pickle"
)

func load(data []byte) (any, error) { return pickle.Load(bytes.NewReader(data), int64(len(data))) }

func nested(levels int) string {
	return strings.Repeat("]", levels) + strings.Repeat("a", levels-1) + "."
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for data, cause := range map[string]string{
		"cos\ngetcwd\n(tR.":                         `"os.getcwd"`,
		"(idecimal\nDecimal\n.":                     `"decimal.Decimal"`,
		"\x80\x04\x8c\x05numpy\x8c\x04load\x93.":    `"numpy.load"`,
		"\x80\x02\x82\x01.":                         "opcode 0x82",
		"\x80\x03B\xff\xff\xff\x7f":                 "truncated",
		"]q\x00h\x00a.":                             "100 levels", // a list that holds itself
		nested(101):                                 "100 levels",
		"N" + strings.Repeat("2\x86", 60) + ".":     "repeated values", // each pair holds the last one twice
		"cnumpy\nndarray\n(K\x01K\x02K\x03K\x04tR.": "do not build a value",
	} {
		if _, err := load([]byte(data)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40q: error %v, want %s", data, err, cause)
		}
	}
	if _, err := load([]byte(nested(100))); err != nil {
		t.Errorf("100 levels: %v", err)
	}
}

// FuzzLoad checks that whatever is read can be written, and reads back the same.
func FuzzLoad(f *testing.F) {
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := load(data)
		if err != nil {
			return
		}
		written := writepickle.Dump(value)
		again, err := load(written)
		if err != nil || !bytes.Equal(writepickle.Dump(again), written) {
			t.Errorf("%q does not read back the same: error %v", written, err)
		}
	})
}
