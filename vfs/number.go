package vfs

import (
	"path"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

const (
	digits    = "0123456789"
	maxDigits = 15 // of a number that orders names; more would crowd the range of inode numbers
)

// inodeNumber depends on the path alone, so it is the same in every listing and every mount. Among
// names that differ only in their number it rises with that number: cp reads a folder in the order
// of its inode numbers, and frames are made fastest in their own order.
func inodeNumber(parent uint64, name string) uint64 {
	family, rank := rankName(name)
	const reserved = 2 // 0 is no inode, and 1 is the root
	return reserved + xxh3.HashStringSeed(family, parent)>>2 + rank
}

// rankName splits a name into its last number and a string that stands for the rest. No two names
// give the same pair.
func rankName(name string) (family string, rank uint64) {
	stem := strings.TrimSuffix(name, path.Ext(name))
	end := strings.LastIndexAny(stem, digits) + 1
	prefix := strings.TrimRight(stem[:end], digits)
	rank, ok := rankDigits(stem[len(prefix):end])
	if !ok {
		return name, 0
	}
	// In a range such as 0016-0032 both numbers rise, and what stays is their distance.
	if first, isRange := strings.CutSuffix(prefix, "-"); isRange {
		if start, ok := rankDigits(first); ok {
			prefix = "/" + strconv.FormatUint(rank-start, 10)
		}
	}
	return prefix + "/" + name[end:], rank
}

// rankDigits orders numbers, and tells 7 from 007.
func rankDigits(s string) (uint64, bool) {
	if s == "" || len(s) > maxDigits {
		return 0, false
	}
	rank, err := strconv.ParseUint("1"+s, 10, 64)
	return rank, err == nil
}
