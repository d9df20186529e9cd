package layout

import "framefs/dataset"

// New returns the root of the tree that opts make of a source. It reads nothing.
func New(root dataset.Folder, opts Options) (Dir, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	return nil, nil
}
