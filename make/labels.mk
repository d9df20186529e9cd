.PHONY: bench bench-labels

bench: bench-labels

bench-labels:
	$(WITH) libs,test go test -run '^$$' -bench LabelNPZ -benchtime 10x ./render/tracks
