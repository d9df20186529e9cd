"""Reads the frames of videos/<class>/<video> with torchvision's stock ImageFolder.

framefs run --view flat --fps 2 --resize 256 videos/ -- python examples/image_folder.py {}
"""

import sys

from torch.utils.data import DataLoader
from torchvision import datasets, transforms


def main(root: str) -> None:
    # Listing the frames encodes none of them. Each is made when a worker opens it.
    frames = datasets.ImageFolder(root, transforms.Compose([transforms.RandomCrop(224), transforms.PILToTensor()]))
    for images, labels in DataLoader(frames, batch_size=32, shuffle=True, num_workers=2):
        for image, label in zip(images, labels, strict=True):
            print(f"{tuple(image.shape)} mean {image.float().mean():.0f}: {frames.classes[label]}")


if __name__ == "__main__":
    main(sys.argv[1])
