.PHONY: soak

DURATION ?= 15m

# Without the race detector, whose own memory would hide a leak.
soak:
	$(WITH) libs,test go test -count 1 -timeout 0 -v -run '^TestSoak$$' ./integration -soak $(DURATION)
