.PHONY: bench bench-docs

# make bench ONLY=copy,shuffled REPEATS=5 SIDE_REPEATS=0 SCALE=0.1 VIDEO=mine.mp4 (see docs/performance.md)
bench: build
	@$(WITH) s3,bench,libs python -m bench --only "$$ONLY" --video "$$VIDEO" \
		$(if $(REPEATS),--repeats $(REPEATS)) $(if $(SIDE_REPEATS),--side-repeats $(SIDE_REPEATS)) $(if $(SCALE),--scale $(SCALE))

bench-docs:
	@$(WITH) bench python -m bench.docs
