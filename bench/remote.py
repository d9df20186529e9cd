"""Rows for a source in object storage, and the unit costs that the estimate of a cluster rests on."""

import json
import os
import subprocess
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.fixtures import video_name
from bench.mount import Mount, frame_path, frames_folder
from bench.results import Result, speedup
from bench.run import ROOT, Run, random_frames, require, timed

LATENCY = "20ms"
BUCKET = "bench"


@contextmanager
def _store(folder: Path) -> Iterator[dict[str, str]]:
    """Serves a folder from SeaweedFS on loopback, and gives the variables that lead there."""
    command = ["go", "run", "./bench/s3server", LATENCY, BUCKET, str(folder)]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout
        line = server.stdout.readline()
        require(line, "the S3 server did not start")
        yield dict(entry.split("=", 1) for entry in json.loads(line))


def _index(mount: Mount, videos: int) -> None:
    for episode in range(videos):
        frames_folder(mount.root, episode).stat()
    require(mount.counter("videos_indexed") == videos, "not every video was indexed")


def _read_in_order(mount: Mount, frames: int) -> int:
    checksum = 0
    for frame in range(frames):
        checksum = zlib.crc32(frame_path(mount.root, 0, frame).read_bytes(), checksum)
    return checksum


def _read_one_of_each(mount: Mount, frames: list[int]) -> None:
    for episode, frame in enumerate(frames):
        frame_path(mount.root, episode, frame).read_bytes()


def s3(run: Run) -> Iterator[Result]:
    frames = random_frames(run.scaled(8), run.frames)
    folder, address = run.fixtures.videos(len(frames), run.frames), f"s3://{BUCKET}"
    checksums, requests = set(), []
    with _store(folder) as env, run.scratch() as scratch:

        def read(source: Path | str) -> float:
            with run.mount(source, env=env) as mount:
                seconds = timed(lambda: checksums.add(_read_in_order(mount, run.frames)))
                if source == address:
                    requests.append(mount.counter("s3_requests") / run.frames)
            return seconds / run.frames

        ours, local = run.alternate(lambda: read(address), lambda: read(folder))
        require(len(checksums) == 1, "the store and the disk gave different bytes")
        title = f"one cold pass in order from S3, with {LATENCY.removesuffix('ms')} ms added to each request"
        yield speedup("s3", title, "framefs on a local disk", 0.8, "frame", ours, local)
        yield Result("cost-requests-in-order", "S3 requests a frame, in order", requests, "")

        index = ("--index-dir", str(scratch / "index"))
        with run.mount(address, *index, env=env) as mount:
            _index(mount, len(frames))
            yield Result(
                "cost-requests-index", "S3 requests to index a video", [mount.counter("s3_requests") / len(frames)], ""
            )
        with run.mount(address, *index, env=env) as mount:
            os.listdir(mount.root / "frames")
            before = {name: mount.counter(name) for name in ("s3_requests", "s3_bytes")}
            _read_one_of_each(mount, frames)
            count, size = ((mount.counter(name) - start) / len(frames) for name, start in before.items())
        yield Result("cost-requests-random", "S3 requests a frame, at random, with the index built", [count], "")
        yield Result("cost-bytes-random", "S3 bytes a frame, at random", [size], "B")


def costs(run: Run) -> Iterator[Result]:
    frames = random_frames(run.scaled(16), run.frames)
    videos = run.scaled(200, least=len(frames))
    folder = run.fixtures.videos(videos, run.frames)
    size = (folder / video_name(0)).stat().st_size
    yield Result("cost-video-frames", "frames a video", [run.frames], "")
    yield Result("cost-video-bytes", "video bytes a frame", [size / run.frames], "B")

    with run.scratch() as index, run.mount(folder, "--index-dir", str(index)) as mount:
        start = mount.cpu_seconds()
        _index(mount, videos)
        indexed = mount.cpu_seconds()
        _read_one_of_each(mount, frames)
        at_random = mount.cpu_seconds() - indexed
        tables = sum(file.stat().st_size for file in index.rglob("*") if file.is_file())
    with run.mount(folder) as mount:
        _read_in_order(mount, run.frames)
        in_order = mount.cpu_seconds()

    yield Result("cost-index-bytes", "index bytes a frame", [tables / videos / run.frames], "B")
    yield Result("cost-cpu-index", "processor time to index a video", [1000 * (indexed - start) / videos], "ms")
    yield Result("cost-cpu-in-order", "processor time a JPEG, in order", [1000 * in_order / run.frames], "ms")
    yield Result("cost-cpu-random", "processor time a JPEG, at random", [1000 * at_random / len(frames)], "ms")
