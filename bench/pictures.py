"""The check that two sides delivered the same pictures."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bench.run import require

Pixels: TypeAlias = NDArray[np.uint8]

# JPEG, and two ways of scaling or of converting colours, stay well above this.
LEAST_PSNR = 28


def thumbnail(picture: Pixels) -> Pixels:
    """A sparse sample of an (H,W,3) picture, cheap enough to take while the clock runs."""
    return picture[::16, ::16].copy()


def psnr(a: Pixels, b: Pixels) -> float:
    require(a.shape == b.shape, f"the two sides gave pictures of different shapes: {a.shape} and {b.shape}")
    # Brightness alone, since readers differ in how they restore the resolution of colour.
    error = ((a.astype(np.float64) - b) @ [0.299, 0.587, 0.114]) ** 2
    return 10 * math.log10(255**2 / max(float(error.mean()), 1e-6))


def require_same(ours: Sequence[Pixels], theirs: Sequence[Pixels]) -> None:
    require(len(ours) == len(theirs) > 0, f"the two sides gave {len(ours)} and {len(theirs)} pictures")
    for n, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        require(psnr(a, b) >= LEAST_PSNR, f"the two sides differ in picture {n}: {psnr(a, b):.1f} dB")


def require_in_step(ours: Pixels, theirs: Pixels, neighbour: Pixels) -> None:
    """Catches a count that is off by one, which require_same would pass in a slow scene."""
    tie = 0.5  # dB, for a scene that stands still
    require(psnr(ours, theirs) > psnr(ours, neighbour) - tie, "our frame is more like a neighbour of the peer's")
