# Property tests draw the same cases on every run. `make test RAPID_SEED=0` draws new ones.
export RAPID_SEED ?= 1
