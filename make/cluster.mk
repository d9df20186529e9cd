.PHONY: test-cluster

# Outside CI: it needs root, and Debian's slurm-wlm and iproute2.
test-cluster: build
	$(WITH) libs scripts/test-cluster
