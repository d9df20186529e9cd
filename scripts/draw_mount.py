"""Draws the README's picture. Every name, size and frame in it is read from a mount of a generated video.

python scripts/draw_mount.py OUTPUT.png
"""

import io
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

FRAMEFS = Path(__file__).resolve().parents[1] / "bin" / "framefs"
FONT = Path(sys.prefix, "fonts", "SourceCodePro-Regular.ttf")  # conda-forge's FFmpeg brings it
VIDEO = "mandelbrot=s=640x360:r=25:start_scale=1.6:end_scale=0.02:end_pts=100:maxiter=60:inner=black"
PAPER, INK, FAINT = "#ffffff", "#1f2328", "#656d76"
WIDTH, MARGIN, COLUMN, ROW_HEIGHT, THUMBNAIL, SHOWN = 900, 16, 420, 82, 63, 4


@dataclass
class Row:
    path: str
    note: str
    pictures: list[Image.Image]


@contextmanager
def mounted(work: Path, *flags: str) -> Iterator[Path]:
    subprocess.run([FRAMEFS, "mount", "--cache-dir", "cache", *flags, "videos", "mnt"], cwd=work, check=True)
    try:
        yield work / "mnt"
    finally:
        subprocess.run([FRAMEFS, "unmount", "mnt"], cwd=work, check=True)


def spread(pictures: list[Image.Image]) -> list[Image.Image]:
    return [pictures[round(i)] for i in np.linspace(0, len(pictures) - 1, SHOWN)]


def frames_row(mount: Path, folder: str) -> Row:
    files = sorted((mount / folder).iterdir())
    pictures = [Image.open(io.BytesIO(file.read_bytes())) for file in files]
    note = f"{files[0].name} ... {files[-1].name}, {pictures[0].width}x{pictures[0].height}"
    return Row(f"mnt/{folder}/", note, spread(pictures))


def clip_row(mount: Path, name: str) -> Row:
    clip = np.load(mount / name)
    return Row(f"mnt/{name}", f"{clip.dtype} {clip.shape}", spread([Image.fromarray(frame) for frame in clip]))


def video_row(mount: Path, name: str) -> Row:
    with av.open(str(mount / name)) as video:
        frames = list(video.decode(video=0))
    note = f"{len(frames)} frames, {sum(frame.key_frame for frame in frames)} of them keyframes"
    return Row(f"mnt/{name}", note, spread([frame.to_image() for frame in frames]))


def read_sections(work: Path) -> dict[str, list[Row]]:
    """Returns what each of two commands gives."""
    (work / "videos").mkdir()
    encode = ["ffmpeg", "-nostdin", "-v", "error", "-f", "lavfi", "-i", VIDEO, "-t", "4", "-pix_fmt", "yuv420p"]
    subprocess.run([*encode, work / "videos" / "zoom.mp4"], check=True)
    with mounted(work) as mount:
        plain = [
            frames_row(mount, "frames/zoom/rgb/cam0"),
            clip_row(mount, "clips/zoom/cam0/37-53.npy"),
            video_row(mount, "videos/zoom/rgb/cam0.mp4"),
        ]
    flags = ["--fps", "1", "--resize", "224x224", "--frame-name", "img_%05d"]
    with mounted(work, *flags) as mount:
        sampled = [frames_row(mount, "flat/zoom")]
    return {
        "framefs mount videos/ mnt    # videos/ holds one file, zoom.mp4": plain,
        f"framefs mount {' '.join(flags)} videos/ mnt": sampled,
    }


def draw(sections: dict[str, list[Row]]) -> Image.Image:
    font, heading = ImageFont.truetype(FONT, 15), 44
    height = sum(heading + ROW_HEIGHT * len(rows) for rows in sections.values())
    page = Image.new("RGB", (WIDTH, height), PAPER)
    pen, y = ImageDraw.Draw(page), 0
    for command, rows in sections.items():
        pen.rectangle((0, y, WIDTH, y + 32), INK)
        pen.text((MARGIN, y + 6), f"$ {command}", PAPER, font)
        y += heading
        for row in rows:
            pen.text((MARGIN, y + 10), row.path, INK, font)
            pen.text((MARGIN, y + 34), row.note, FAINT, font)
            for i, picture in enumerate(row.pictures):
                size = (THUMBNAIL * picture.width // picture.height, THUMBNAIL)
                page.paste(picture.resize(size, Image.Resampling.LANCZOS), (COLUMN + i * (size[0] + 5), y))
            y += ROW_HEIGHT
    return page


def main(output: str) -> None:
    with tempfile.TemporaryDirectory() as work:
        page = draw(read_sections(Path(work)))
    page.quantize(256, Image.Quantize.MAXCOVERAGE).save(output, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
