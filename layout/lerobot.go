package layout

import (
	"context"
	"io/fs"
	"sync"

	"framefs/encode/lerobot"
	"framefs/internal/dataset"
	"framefs/internal/dataset/sampling"
	"framefs/internal/recipe"
)

// leRobotPaths are the templates of info.json. The folders below follow them.
var leRobotPaths = map[string]lerobot.Paths{
	recipe.LeRobotV2: {
		Data:  "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
		Video: "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
	},
	recipe.LeRobotV3: {
		Data:  "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
		Video: "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
	},
}

var (
	chunkNames   = Pattern{prefix: "chunk-", width: 3}
	fileNames    = Pattern{prefix: "file-", width: 3}
	episodeNames = Pattern{prefix: "episode_", width: 6}
)

// leRobotDir is the view that shows all episodes as one LeRobot dataset.
type leRobotDir struct {
	*tree // with the view's own sampler and codec
	// reencodes is set if the flags ask for an encoding, so that no mp4 passes through.
	reencodes bool
	root      expiring[Dir]
}

func (t *tree) leRobot() Dir {
	own := *t
	d := &leRobotDir{tree: &own, reencodes: t.CodecChosen && t.codec() != DefaultOptions().codec()}
	if uniform, ok := t.sampler.(sampling.Uniform); ok {
		d.sampler = sampling.Steady{Uniform: uniform}
	}
	if !t.CodecChosen {
		d.Codec = codecRaw
	}
	d.root = newExpiring(t.TTL, func(ctx context.Context) (Dir, error) {
		c, err := d.readCatalog(ctx)
		if err != nil {
			return nil, dataset.Existing(err)
		}
		return c.root(), nil
	})
	t.lists = append(t.lists, d.root)
	return d
}

func (d *leRobotDir) List(ctx context.Context) (dataset.Listing, error) {
	root, err := d.root.get(ctx)
	if err != nil {
		return nil, err
	}
	return root.List(ctx)
}

func (d *leRobotDir) Lookup(ctx context.Context, name string) (Node, error) {
	if name != "meta" && name != "data" && name != "videos" {
		return Node{}, fs.ErrNotExist
	}
	root, err := d.root.get(ctx)
	if err != nil {
		return Node{}, err
	}
	return root.Lookup(ctx, name)
}

func (c *catalog) root() Dir {
	root := &fixedDir{}
	root.add("data", c.chunks(func(chunk int) Node { return c.files(chunk, "parquet", c.data) }))
	root.add("meta", Node{Dir: c.meta(), ModTime: c.modTime})
	if len(c.Filmed()) == 0 {
		return root
	}
	videos := func(camera recipe.Camera, chunk int) Node {
		return c.files(chunk, formatMP4, func(ctx context.Context, i int) (recipe.Recipe, error) { return c.video(ctx, i, camera) })
	}
	if c.Version == recipe.LeRobotV2 {
		root.add("videos", c.chunks(func(chunk int) Node {
			return c.cameras(func(camera recipe.Camera) Node { return videos(camera, chunk) })
		}))
	} else {
		root.add("videos", c.cameras(func(camera recipe.Camera) Node {
			return c.chunks(func(chunk int) Node { return videos(camera, chunk) })
		}))
	}
	return root
}

func (c *catalog) meta() Dir {
	meta := &fixedDir{}
	file := func(r recipe.Recipe) Node {
		return Node{Recipe: r, ModTime: c.modTime, Describes: c.describing(0, len(c.Episodes))}
	}
	small := func(name string, write func(*recipe.LeRobot) ([]byte, error)) {
		made := sync.OnceValues(func() ([]byte, error) { return write(c.LeRobot) })
		meta.addLazy(dataset.Item{Name: name}, func(context.Context) (Node, error) {
			data, err := made()
			return file(recipe.Bytes(data)), err
		})
	}
	text := func(name string, write func(*recipe.LeRobot) []byte) {
		small(name, func(d *recipe.LeRobot) ([]byte, error) { return write(d), nil })
	}
	text("info.json", func(d *recipe.LeRobot) []byte { return lerobot.Info(d, leRobotPaths[d.Version]) })
	meta.add("stats.json", file(recipe.LeRobotStats{LeRobot: c.LeRobot}))
	episodes := file(recipe.LeRobotEpisodes{LeRobot: c.LeRobot})
	if c.Version == recipe.LeRobotV2 {
		text("episodes.jsonl", lerobot.EpisodeLines)
		meta.add("episodes_stats.jsonl", episodes)
		text("modality.json", lerobot.Modality)
		text("tasks.jsonl", lerobot.TaskLines)
	} else {
		meta.add("episodes", c.holding(chunkNames.name(0), c.holding(fileNames.with("parquet").name(0), episodes)))
		small("tasks.parquet", lerobot.TaskTable)
	}
	var paths recipe.Bytes
	for _, e := range c.entries {
		paths = append(append(paths, e.path...), '\n')
	}
	meta.addUnlisted("sources.txt", file(paths))
	return meta
}

// holding returns a folder of one entry.
func (c *catalog) holding(name string, node Node) Node {
	dir := &fixedDir{}
	dir.add(name, node)
	return Node{Dir: dir, ModTime: c.modTime}
}

// cameras returns a folder that has one for each camera with videos.
func (c *catalog) cameras(folder func(recipe.Camera) Node) Node {
	dir := &fixedDir{}
	for _, camera := range c.Filmed() {
		dir.add(camera.Key, folder(camera))
	}
	return Node{Dir: dir, ModTime: c.modTime}
}

// chunks returns a folder that has one for each chunk of episodes.
func (c *catalog) chunks(folder func(chunk int) Node) Node {
	dir := &fixedDir{}
	for chunk := range dataset.Span(0, len(c.Episodes), lerobot.ChunkSize).Len() {
		dir.add(chunkNames.name(chunk), folder(chunk))
	}
	return Node{Dir: dir, ModTime: c.modTime}
}

// files returns a folder that has a file for each episode of a chunk.
func (c *catalog) files(chunk int, ext string, file func(ctx context.Context, episode int) (recipe.Recipe, error)) Node {
	first := chunk * lerobot.ChunkSize
	dir := numberedDir{names: fileNames.with(ext), numbers: dataset.All(min(lerobot.ChunkSize, len(c.entries)-first))}
	dir.recipe = func(ctx context.Context, i int) (recipe.Recipe, error) { return file(ctx, first+i) }
	if c.Version == recipe.LeRobotV2 {
		dir.names, dir.offset = episodeNames.with(ext), first
	}
	return Node{Dir: chunkDir{dir, c, first}, ModTime: c.modTime}
}

// A chunkDir is a folder of one file an episode.
type chunkDir struct {
	numberedDir
	catalog *catalog
	first   int // of its episodes
}

func (d chunkDir) Lookup(ctx context.Context, name string) (Node, error) {
	node, err := d.numberedDir.Lookup(ctx, name)
	if err != nil {
		return Node{}, err
	}
	n, _ := d.names.number(name)
	i := d.first + n - d.offset
	e := d.catalog.entries[i]
	node.Source, node.ModTime, node.Faults = e.source, e.modTime, knownFaults(e.losses)
	node.DescribedBy = e.metadata
	if _, isData := node.Recipe.(recipe.LeRobotData); isData {
		node.Describes = d.catalog.describing(i, i+1)
	}
	return node, nil
}

func (c *catalog) data(_ context.Context, i int) (recipe.Recipe, error) {
	return recipe.LeRobotData{Dataset: c.LeRobot, Episode: c.Episodes[i]}, nil
}

func (c *catalog) video(ctx context.Context, i int, camera recipe.Camera) (recipe.Recipe, error) {
	tracks, err := c.Episodes[i].Tracks(ctx)
	if err != nil {
		return nil, err
	}
	return c.view.video(tracks.Pictures[camera.Name], c.FPS), nil
}

// video returns the pictures as an mp4 whose frame i is at i/fps seconds. The source's own passes through if it is one.
func (d *leRobotDir) video(s recipe.FrameSelection, fps int) recipe.Recipe {
	p, file := s.Pictures, wholeMP4(s.Pictures)
	keepsPixels := s.Geometry == dataset.Whole(p.Width, p.Height) && !s.ToneMap && !p.BGR && p.Turn == (dataset.Turn{})
	if file == nil || d.reencodes || !keepsPixels || !d.keepsSound(p) || !s.Frames.IsAll(p.Frames) {
		return d.encoded(s, float64(fps))
	}
	if info := p.Video.Info; info == nil || !info.Plain || info.Rate != float64(fps) {
		return d.encoded(s, float64(fps))
	}
	return recipe.Copy{File: *file}
}

// describeVideo fills in how a camera's video is encoded.
func (d *leRobotDir) describeVideo(camera *recipe.Camera, s recipe.FrameSelection, fps int) {
	camera.Codec, camera.PixelFormat, camera.Audio = d.Codec, "yuv420p", d.Audio && soundOf(s.Pictures) != nil
	if _, passes := d.video(s, fps).(recipe.Copy); passes {
		info := s.Pictures.Video.Info
		camera.Codec, camera.PixelFormat, camera.Audio = info.Codec, info.PixelFormat, info.Sound != nil
	} else if d.Codec == codecRaw {
		camera.Codec, camera.PixelFormat = "rawvideo", "rgb24"
	} else if camera.Width%2 != 0 || camera.Height%2 != 0 {
		camera.PixelFormat = "yuv444p"
	}
}
