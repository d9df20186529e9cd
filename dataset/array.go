package dataset

// A DType is a numpy type string, always little-endian: "|u1", "<f4", "<U12".
type DType string

const (
	Bool    DType = "|b1"
	Uint8   DType = "|u1"
	Uint16  DType = "<u2"
	Int64   DType = "<i8"
	Float32 DType = "<f4"
	Float64 DType = "<f8"
)

// An Array is an n-dimensional array in C order.
type Array struct {
	DType DType
	Shape []int
	Data  []byte
}
