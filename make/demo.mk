.PHONY: demo

# make demo SOURCE=DIR shows your own videos. SOURCE travels in the environment, so any name is safe.
demo: build
	@$(WITH) libs scripts/demo "$$SOURCE"
