package vfs

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func TestInodeNumbersRiseWithFrames(t *testing.T) {
	for _, name := range []func(int) string{
		func(n int) string { return fmt.Sprintf("%010d.jpg", n) },
		func(n int) string { return fmt.Sprintf("cam1_%d.png", n) },
		func(n int) string { return fmt.Sprintf("shard-%03d.tar", n) },
		func(n int) string { return fmt.Sprintf("%010d-%010d.mp4", 16*n, 16*n+16) },
	} {
		for n := range 1200 {
			if inodeNumber(7, name(n)) >= inodeNumber(7, name(n+1)) {
				t.Fatalf("%s does not come before %s", name(n), name(n+1))
			}
		}
	}
}

func TestNamesHaveInodeNumbersOfTheirOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`[01a.-]{1,6}`), 2, 200, rapid.ID).Draw(t, "names")
		seen := map[uint64]string{}
		for _, name := range names {
			for parent := range uint64(2) {
				number := inodeNumber(parent, name)
				if other, ok := seen[number]; ok {
					t.Fatalf("%q and %q share a number", name, other)
				}
				seen[number] = name
			}
		}
	})
}
