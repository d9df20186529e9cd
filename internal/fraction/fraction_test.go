package fraction

import "testing"

func TestParsePositive(t *testing.T) {
	for text, want := range map[string]float64{"2": 2, "1e-3": 0.001, "1/64": 0.015625, "30000/1001": 30000.0 / 1001} {
		if got, ok := ParsePositive(text); !ok || got != want {
			t.Errorf("%q is %v, %t, want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "0", "-1", "nan", "inf", "1/0", "0/0", "1/", "/2", "1/2/3"} {
		if got, ok := ParsePositive(text); ok {
			t.Errorf("%q is taken for %v", text, got)
		}
	}
}
