package vfs

import (
	"strings"
	"testing"
)

func TestSizelessLs(t *testing.T) {
	for line, want := range map[string]bool{
		"ls": true, "/bin/ls --color=auto -CF dir": true, "ls -1tr -w80 -I*.l": true, "ls --sort=time -- a": true,
		"ls -l": false, "ls -as": false, "ls dir -S": false, "ls -g": false, "ls -n": false, "ls -o": false, "ls -D": false,
		"ls --size": false, "ls --siz": false, "ls --sort=size": false, "ls --sort size": false,
		"ls --format=long": false, "ls --full-time": false, "vdir": false, "cat a": false,
	} {
		if got := isSizelessLs(strings.Fields(line)); got != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}
