package main

import "strings"

// nearest returns the choice that word is most likely a slip for, or "" if none is near. Of two
// as near, the one with the same first letter wins.
func nearest(word string, choices []string) string {
	word = strings.ReplaceAll(strings.ToLower(word), "_", "-")
	best, least := "", len(word)/3+1
	for _, choice := range choices {
		if d := editDistance(word, choice); d < least || d == least && best != "" && choice[0] == word[0] {
			best, least = choice, d
		}
	}
	for _, choice := range choices {
		if best == "" && len(word) >= 3 && strings.Contains(choice, word) {
			best = choice
		}
	}
	return best
}

// editDistance counts the letters to add, drop, change or swap to turn a into b.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			if a[i-1] == b[j-1] {
				d[i][j] = d[i-1][j-1]
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], 1+d[i-2][j-2])
			}
		}
	}
	return d[len(a)][len(b)]
}
