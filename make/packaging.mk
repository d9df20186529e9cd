.PHONY: install uninstall dist test-dist test-install

# These travel in the environment, so any name is safe.
PREFIX ?= /usr/local
export PREFIX DESTDIR

install: build
	@$(WITH) libs packaging/install

uninstall:
	@packaging/install --remove

# A bundle always holds conda-forge's libraries, so pkg-config must not find the system's.
dist: export PKG_CONFIG_LIBDIR = /dev/null
dist: export PKG_CONFIG_PATH =
dist: build
	@$(WITH) libs packaging/dist '$(VERSION)'

test-dist: dist
	$(WITH) libs go test -tags dist -count 1 -run 'Tarball|Deb' ./packaging

# Outside CI: it installs and compiles everything again, in a clone of its own.
test-install:
	$(WITH) libs go test -tags dist -count 1 -timeout 30m -run Clone ./packaging
