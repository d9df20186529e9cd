package layout

import (
	"context"

	"framefs/internal/dataset"
)

// Origins are sources that a node tells of, beside those that its recipe reads. They too limit who may read it.
type Origins struct {
	Places []string // of episodes; a format may make one up, so it need not exist
	Files  []string // each of which existed when it was read
}

// describing returns the Node.Describes of a file that holds the metadata of episodes.
func describing(episodes ...*sampledEpisode) func(context.Context) (Origins, error) {
	return func(context.Context) (o Origins, _ error) {
		for _, e := range episodes {
			o.Places, o.Files = append(o.Places, e.episode.Source), append(o.Files, metadataFiles(e.episode)...)
		}
		return o, nil
	}
}

// metadataFiles returns the files, beside its tracks, that state an episode's rate and other facts.
func metadataFiles(episode *dataset.Episode) []string {
	if episode.Metadata == nil {
		return episode.DescribedBy
	}
	return append([]string{episode.Metadata.Name}, episode.DescribedBy...)
}
