"""Loads a random 16-frame clip of each video, with its caption, in a DataLoader with workers.

framefs run --resize 256x256 --skip-bad train.csv -- python examples/random_clips.py {}
"""

import json
import os
import random
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader


def find_episodes(frames: Path) -> Iterator[tuple[Path, int]]:
    """Yields the name and length of each episode, without listing its frames."""
    for folder, subfolders, files in os.walk(frames):
        if "metadata.json" in files:
            subfolders.clear()
            metadata = json.loads(Path(folder, "metadata.json").read_bytes())
            yield Path(folder).relative_to(frames), metadata["num_frames"]


class RandomClips:
    def __init__(self, mount: Path, length: int) -> None:
        self.mount, self.length = mount, length
        self.episodes = [(name, count) for name, count in find_episodes(mount / "frames") if count >= length]

    def __len__(self) -> int:
        return len(self.episodes)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, str]:
        name, count = self.episodes[index]
        start = random.randint(0, count - self.length)
        # Any window opens by name, though the folder lists only consecutive ones.
        clip = np.load(self.mount / "clips" / name / "cam0" / f"{start}-{start + self.length}.npy")
        caption = self.mount / "frames" / name / "caption.txt"
        return torch.from_numpy(clip), caption.read_text("utf-8").strip() if caption.exists() else ""


def main(mount: Path) -> None:
    for clips, captions in DataLoader(RandomClips(mount, 16), batch_size=4, shuffle=True, num_workers=2):
        for clip, caption in zip(clips, captions, strict=True):
            print(f"{tuple(clip.shape)} mean {clip.float().mean():.0f}: {caption}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
