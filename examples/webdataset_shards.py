"""Streams any source as WebDataset shards, which are never stored.

framefs run --view shards --shard-size 2 --resize 128 train.csv -- python examples/webdataset_shards.py {}
"""

import io
import sys
from pathlib import Path

import av
import numpy as np
import webdataset as wds
from numpy.typing import NDArray


def decode_video(mp4: bytes) -> NDArray[np.uint8]:
    with av.open(io.BytesIO(mp4)) as video:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)])


def main(root: Path) -> None:
    shards = [str(shard) for shard in sorted(root.glob("*.tar"))]
    samples = wds.WebDataset(shards, shardshuffle=100).shuffle(100).to_tuple("mp4", "txt")
    for frames, caption in samples.map_tuple(decode_video, bytes.decode):
        print(f"{frames.shape} mean {frames.mean():.0f}: {caption.strip()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
