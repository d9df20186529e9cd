.PHONY: test-examples picture

# Outside CI, since PyTorch is large. `make test` runs the other examples.
test-examples:
	$(WITH) torch,libs go test -tags torch -count 1 -run TorchExample ./integration

# Draws the picture in the README.
picture: build
	$(WITH) libs,test python scripts/draw_mount.py docs/mount.png
