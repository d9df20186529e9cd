"""Batches clips of many lengths and sizes, with one bucket to a batch, from buckets/index.jsonl.

framefs run --view buckets --buckets examples/buckets.yaml train.csv -- python examples/bucket_batches.py {}
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader


class BucketSampler:
    """Yields batches of paths, in a new order each epoch. A bucket's last batch may be short."""

    def __init__(self, index: Path) -> None:
        self.buckets: dict[tuple[str, int], list[str]] = defaultdict(list)
        for row in map(json.loads, index.read_bytes().splitlines()):
            if row["bucket"] is not None:
                self.buckets[row["bucket"], row["batch_size"]].append(row["path"])

    def __iter__(self) -> Iterator[list[str]]:
        batches = []
        for (_, size), paths in self.buckets.items():
            random.shuffle(paths)
            batches += [paths[start : start + size] for start in range(0, len(paths), size)]
        random.shuffle(batches)
        return iter(batches)


class Samples:
    def __init__(self, root: Path) -> None:
        self.root = root

    def __getitem__(self, path: str) -> tuple[torch.Tensor, str]:
        clip = self.root / path
        return torch.from_numpy(np.load(clip)), clip.with_suffix(".txt").read_text("utf-8").strip()


def main(root: Path) -> None:
    for clips, captions in DataLoader(Samples(root), batch_sampler=BucketSampler(root / "index.jsonl"), num_workers=2):
        for clip, caption in zip(clips, captions, strict=True):
            print(f"{tuple(clip.shape)} mean {clip.float().mean():.0f}: {caption}, in a batch of {len(clips)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
