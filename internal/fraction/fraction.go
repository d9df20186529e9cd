// Package fraction reads the numbers in flags that may be written as fractions.
package fraction

import (
	"math"
	"strconv"
	"strings"
)

// ParsePositive reads a finite number above 0, such as 0.5 or 30000/1001.
func ParsePositive(s string) (float64, bool) {
	top, bottom, isFraction := strings.Cut(s, "/")
	f, err := strconv.ParseFloat(top, 64)
	if err == nil && isFraction {
		var divisor float64
		divisor, err = strconv.ParseFloat(bottom, 64)
		f /= divisor
	}
	return f, err == nil && f > 0 && !math.IsInf(f, 0)
}
