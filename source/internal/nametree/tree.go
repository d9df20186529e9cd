package nametree

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
)

// A Tree is a finished tree of names. It is safe for concurrent use.
type Tree struct {
	text  []byte
	nodes []node // the leaves, then the root, then the other folders
	root  int32

	// slots is an open-addressed table by folder and name. It holds a node's number plus one.
	slots []int32
	used  int
	seed  maphash.Seed

	// The contents of the i-th folder are children[first[i]:first[i+1]].
	children, first []int32
}

type node struct {
	start  int // of its name, in text
	parent int32
	size   uint8
	dir    bool
}

// Len is the number of leaves.
func (t *Tree) Len() int { return int(t.root) }

// Path returns where a leaf is, from the root.
func (t *Tree) Path(leaf int) string {
	var names []string
	for id := int32(leaf); id != t.root; id = t.nodes[id].parent {
		names = append(names, string(t.name(id)))
	}
	slices.Reverse(names)
	return strings.Join(names, "/")
}

func (t *Tree) name(id int32) []byte {
	n := t.nodes[id]
	return t.text[n.start : n.start+int(n.size)]
}

// slot returns the slot that holds a name, or else the empty one where it belongs.
func (t *Tree) slot(parent int32, name []byte) *int32 {
	const spread = 0x9e3779b97f4a7c15
	for h := maphash.Bytes(t.seed, name) + uint64(parent)*spread; ; h++ {
		slot := &t.slots[h&uint64(len(t.slots)-1)]
		if id := *slot - 1; id < 0 || t.nodes[id].parent == parent && bytes.Equal(t.name(id), name) {
			return slot
		}
	}
}

// insert enters a node unless its name is taken, and returns the node that has the name.
func (t *Tree) insert(id int32) int32 {
	if 3*t.used >= 2*len(t.slots) {
		t.resize(t.used)
	}
	slot := t.slot(t.nodes[id].parent, t.name(id))
	if *slot == 0 {
		*slot = id + 1
		t.used++
	}
	return *slot - 1
}

// resize makes room for n names in a table that is at most half full.
func (t *Tree) resize(n int) {
	old := t.slots
	t.slots = make([]int32, 2<<bits.Len(uint(n+1)))
	for _, slot := range old {
		if slot != 0 {
			*t.slot(t.nodes[slot-1].parent, t.name(slot-1)) = slot
		}
	}
}
