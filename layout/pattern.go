package layout

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// A Pattern names numbered files, as a printf format with one %d does.
type Pattern struct {
	prefix, suffix string
	width          int // the number is padded with zeros to this many digits
}

// frameNames is the unified layout's Pattern.
var frameNames = Pattern{width: 10}

// maxPattern leaves room for a number and an extension within the 255 bytes of a file's name.
const maxPattern = 200

var patternSyntax = regexp.MustCompile(`^((?:[^%/\x00]|%%)*)%(?:0([12]?[0-9]))?d((?:[^%/\x00]|%%)*)$`)

func (p *Pattern) Type() string { return "FORMAT" }

func (p *Pattern) String() string {
	verb := "%d"
	if p.width > 0 {
		verb = "%0" + strconv.Itoa(p.width) + "d"
	}
	return strings.ReplaceAll(p.prefix, "%", "%%") + verb + strings.ReplaceAll(p.suffix, "%", "%%")
}

func (p *Pattern) Set(s string) error {
	m := patternSyntax.FindStringSubmatch(s)
	if m == nil || len(s) > maxPattern {
		return errors.New("use a short name with one %d or %05d and no slash, such as img_%05d")
	}
	width, _ := strconv.Atoi(m[2]) // 0 if there is none
	*p = Pattern{strings.ReplaceAll(m[1], "%%", "%"), strings.ReplaceAll(m[3], "%%", "%"), width}
	return nil
}

// with returns the pattern with an extension, which the user may have typed already.
func (p Pattern) with(ext string) Pattern {
	p.suffix = strings.TrimSuffix(p.suffix, "."+ext) + "." + ext
	return p
}

func (p Pattern) name(n int) string {
	digits := strconv.Itoa(n)
	return p.prefix + strings.Repeat("0", max(0, p.width-len(digits))) + digits + p.suffix
}

// number is the inverse of name: it accepts no other spelling of a number.
func (p Pattern) number(name string) (int, bool) {
	digits, hasPrefix := strings.CutPrefix(name, p.prefix)
	digits, hasSuffix := strings.CutSuffix(digits, p.suffix)
	width := max(p.width, 1)
	if !hasPrefix || !hasSuffix || len(digits) < width || len(digits) > width && digits[0] == '0' {
		return 0, false
	}
	n, err := strconv.ParseUint(digits, 10, 62)
	return int(n), err == nil
}
