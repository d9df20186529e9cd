package cache

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestLRUMatchesAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const budget = 20
		var evicted, wantEvicted, order []int
		costs := map[int]int64{}
		c := NewLRU(budget, func(key int, _ int64) { evicted = append(evicted, key) })
		total := func() (sum int64) {
			for _, key := range order {
				sum += costs[key]
			}
			return sum
		}
		take := func(key int) bool {
			held := slices.Contains(order, key)
			order = slices.DeleteFunc(order, func(k int) bool { return k == key })
			return held
		}
		expect := func(key int, held bool, value int64, ok bool) {
			if ok != held || ok && value != costs[key] {
				t.Fatalf("key %d: got %d, %v; want %d, %v", key, value, ok, costs[key], held)
			}
		}
		keys := rapid.IntRange(0, 7)
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				key, cost := keys.Draw(t, "key"), rapid.Int64Range(0, 25).Draw(t, "cost")
				c.Add(key, cost, cost)
				if take(key) {
					wantEvicted = append(wantEvicted, key)
				}
				order, costs[key] = append(order, key), cost
				for ; total() > budget && len(order) > 1; order = order[1:] {
					wantEvicted = append(wantEvicted, order[0])
				}
			},
			"get": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				value, ok := c.Get(key)
				if expect(key, take(key), value, ok); ok {
					order = append(order, key)
				}
			},
			"peek": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				value, ok := c.Peek(key)
				expect(key, slices.Contains(order, key), value, ok)
			},
			"remove": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				value, ok := c.Remove(key)
				expect(key, take(key), value, ok)
			},
			"": func(t *rapid.T) {
				if !slices.Equal(c.Keys(), order) || c.Bytes() != total() || !slices.Equal(evicted, wantEvicted) {
					t.Fatalf("holds %v of %d bytes and evicted %v; want %v, %d, %v",
						c.Keys(), c.Bytes(), evicted, order, total(), wantEvicted)
				}
			},
		})
	})
}
