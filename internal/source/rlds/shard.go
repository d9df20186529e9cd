package rlds

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"path"

	"framefs/cache"
	"framefs/decode/tfrecord"
	"framefs/internal/dataset"
)

// What is kept with the tables of contents: where a shard's records lie, and where a record's values do.
const (
	shardKind     = "tfrecord"
	exampleKind   = "tfrecord example"
	recordVersion = 1

	spanBytes = 16
)

// A shard is where the records of one version of a file lie.
type shard struct {
	key      string // its cache.FileKey
	payloads []tfrecord.Span
	damage   error // what hides the records after those
}

func (s *shard) bytes() int { return 512 + spanBytes*len(s.payloads) }

func exampleBytes(e tfrecord.Example) (n int) {
	for key, list := range e {
		n += 96 + len(key) + spanBytes*len(list.Pieces)
	}
	return n
}

// A record is one episode in its shard.
type record struct {
	*Format
	file    dataset.File // the shard
	id      string
	number  int    // within the shard
	name    string // for messages
	example tfrecord.Example
}

// record finds the i-th record of a shard.
func (f *Format) record(ctx context.Context, at presentShard, i int) (*record, error) {
	e, _ := at.dir.Find(path.Base(at.path))
	file, err := at.dir.FileOf(e)
	if err != nil {
		return nil, err
	}
	file = f.counted(file)
	s, err := f.shard(ctx, file, at.count+1) // one more shows whether there are too many
	switch {
	case err != nil:
		return nil, err
	case len(s.payloads) > at.count:
		f.env.Report(file.Name, dataset.BadDataf("%s has more than the %d records that %s gives it, and the rest are left out; download both again",
			file.Name, at.count, infoName))
	case i < len(s.payloads):
	case s.damage != nil:
		return nil, dataset.BadDataf("%s: %w; download it again", file.Name, s.damage)
	default:
		return nil, dataset.BadDataf("%s has %d records, where %s gives it %d; download it again", file.Name, len(s.payloads), infoName, at.count)
	}
	r := &record{Format: f, file: file, id: dataset.ID(file.ID(), i), number: i, name: fmt.Sprintf("%s, record %d", file.Name, i)}
	r.example, err = f.examples.Get(ctx, r.id, func(ctx context.Context) (tfrecord.Example, error) {
		return kept(ctx, f.records, file, exampleKind, dataset.ID(s.key, i), func(in *io.SectionReader) (tfrecord.Example, error) {
			f.scanned.Add(1)
			return tfrecord.ReadExample(in, s.payloads[i])
		})
	})
	if err != nil && !dataset.IsTransient(err) {
		err = fmt.Errorf("%s: %w; download the shard again", r.name, err)
	}
	return r, err
}

// counted returns a shard that counts each time it is opened.
func (f *Format) counted(file dataset.File) dataset.File {
	open := file.Open
	file.Open = func(ctx context.Context) (dataset.Reader, error) {
		f.opened.Add(1)
		return open(ctx)
	}
	return file
}

// shard finds up to limit records.
func (f *Format) shard(ctx context.Context, file dataset.File, limit int) (*shard, error) {
	return f.shards.Get(ctx, dataset.ID(file.ID(), limit), func(ctx context.Context) (s *shard, err error) {
		s = new(shard)
		if s.key, err = cache.FileKey(ctx, file); err != nil {
			return nil, err
		}
		s.payloads, s.damage = kept(ctx, f.records, file, shardKind, dataset.ID(s.key, limit), func(in *io.SectionReader) ([]tfrecord.Span, error) {
			f.indexed.Add(1)
			return tfrecord.Records(in, limit)
		})
		if dataset.IsTransient(s.damage) {
			return nil, s.damage
		}
		return s, nil
	})
}

// kept returns what records has under a key, or else what parse makes of the file, which it keeps unless that fails.
func kept[T any](ctx context.Context, records *cache.Records, file dataset.File, kind, key string, parse func(*io.SectionReader) (T, error)) (value T, err error) {
	if data, ok := records.Get(kind, recordVersion, key); ok && gob.NewDecoder(bytes.NewReader(data)).Decode(&value) == nil {
		return value, nil
	}
	err = file.Parse(ctx, func(in *io.SectionReader) (err error) {
		value, err = parse(in)
		return err
	})
	if err != nil {
		return value, err
	}
	var data bytes.Buffer
	if err = gob.NewEncoder(&data).Encode(value); err == nil {
		records.Put(kind, recordVersion, key, data.Bytes())
	}
	return value, err
}
