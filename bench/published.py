"""Rows for datasets in their published forms: tar shards and manifests."""

import csv
import shutil
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.fixtures import GOP, TINY, episode_name, video_name
from bench.mount import MIB
from bench.readers import Files, Request, load
from bench.results import Result, number, ratios
from bench.run import Run, random_frames, require, timed


def tar(run: Run) -> Iterator[Result]:
    requests = [Request.one(n, frame) for n, frame in enumerate(random_frames(run.scaled(16), GOP))]
    folder = run.fixtures.videos(len(requests), GOP)
    delivered = set()

    def pack(out: Path) -> None:
        with tarfile.open(out, "w", dereference=True) as shard:
            for video in sorted(folder.iterdir()):
                shard.add(video, video.name)

    def read(source: Path, below: str) -> float:
        with run.mount(source) as mount:
            delivery = load(Files(mount.root, "jpg", below), requests)
        delivered.add(b"".join(picture.tobytes() for picture in delivery.thumbnails))
        return delivery.seconds

    shard = run.fixtures.made(f"{folder.name}.tar", pack)
    packed, plain = run.alternate(lambda: read(shard, shard.stem), lambda: read(folder, ""))
    require(len(delivered) == 1, "the tar and the plain files gave different pictures")
    yield Result("tar", "the time of a cold frame from a tar, over a plain file's", ratios(packed, plain), at_most=1.1)


def manifest(run: Run) -> Iterator[Result]:
    rows = run.scaled(1_000_000)
    large, small = _manifest(run, rows), _manifest(run, rows // 10)
    memory: list[float] = []
    opened: list[float] = []

    def mount_until_last_row(path: Path, length: int) -> float:
        start = time.perf_counter()
        with run.mount(path) as mount:
            (mount.root / "frames" / "videos" / episode_name(length - 1)).stat()
            seconds = time.perf_counter() - start
            if path == large:
                memory.append(mount.memory_peaks() * MIB / 1e6)
                opened.append(mount.counter("videos_indexed"))
        return seconds

    def by_csv() -> None:
        with large.open(newline="") as file:
            require(sum(1 for _ in csv.reader(file)) == rows + 1, "csv read a wrong number of rows")

    ours, tenth, theirs = run.alternate(
        lambda: mount_until_last_row(large, rows),
        lambda: mount_until_last_row(small, rows // 10),
        lambda: timed(by_csv),
    )
    title = f"the time to mount a manifest of {rows:,} rows, over `csv.reader`'s to read it"
    detail = f"at best {number(min(ours))} against {number(min(theirs))} s"
    yield Result("manifest", title, ratios(ours, theirs), at_most=3, detail=detail)
    yield Result("manifest-scaling", "that time, over a tenth of the rows'", ratios(ours, tenth), at_most=12.5)
    yield Result("manifest-memory", "that mount's peak memory", memory, "MB", at_most=500)
    yield Result("manifest-opened", "videos that it opens", opened, "", at_most=0)


def _manifest(run: Run, rows: int) -> Path:
    """A CSV file of which only the last row's video exists."""
    tiny = run.fixtures.encoded_as(TINY)

    def write(folder: Path) -> None:
        (folder / "videos").mkdir(parents=True)
        shutil.copy(tiny.video(GOP), folder / "videos" / video_name(rows - 1))
        with (folder / "train.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["video", "caption", "duration"])
            for n in range(rows):
                caption = f"Take {n}: a rabbit leaves its burrow, stretches and looks at the sky"
                writer.writerow([f"videos/{video_name(n)}", caption, n % 600 / 10])

    return tiny.made(f"manifest-{rows}", write) / "train.csv"
