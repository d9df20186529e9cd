package layout

import (
	"context"
	"strings"
	"testing"
)

func TestAPanicInForEachIsItsError(t *testing.T) {
	err := new(tree).forEach(t.Context(), 3, func(context.Context, int) error { panic("a malformed file") })
	if err == nil || !strings.Contains(err.Error(), "a malformed file") {
		t.Errorf("got %v", err)
	}
}
