# Every target installs what it needs, into .deps/ (see scripts/with-deps).
WITH := scripts/with-deps
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

.PHONY: build test lint clean

build:
	@$(WITH) libs go build -ldflags '-X main.version=$(VERSION)' -o bin/framefs ./cmd/framefs

test: build
	$(WITH) libs,test,s3 go test -race -timeout 60m ./...

lint:
	$(WITH) lint,test,libs scripts/lint

clean:
	rm -rf bin dist

include $(wildcard make/*.mk)
