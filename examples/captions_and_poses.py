"""Reads 8 frames, the caption and the pose of each row of a manifest. Row i has the pose poses.npy[i].

framefs run --view frames --max-frames 8 --array pose=poses.npy train.csv -- python examples/captions_and_poses.py {}
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image


def main(root: Path) -> None:
    for pose_file in sorted(root.rglob("pose.npy")):
        episode = pose_file.parent
        frames = np.stack([Image.open(file) for file in sorted(episode.glob("rgb/cam0/*.jpg"))])
        caption = (episode / "caption.txt").read_text("utf-8").strip()
        print(f"{frames.shape} mean {frames.mean():.0f}: {caption}, at {np.load(pose_file)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
