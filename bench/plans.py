"""Rows for reading by plan, over a dataset that is many times the caches."""

import itertools
import random
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.fixtures import GOP, TINY
from bench.loaders import SIDE, SQUARE, Peer, cache_flags, file_size
from bench.mount import MIB, Mount, frames_folder, read_plainly
from bench.pictures import require_same
from bench.readers import CLIP, Files, Request, decode_jpeg, load
from bench.results import Result, number, ratios, speedup
from bench.run import CORES, PROGRAM, Run, framefs, require, timed

# The dataset of the rows with --shuffle. A tenth of it is 8 GOPs, which is room to mix that many.
VIDEOS, MIX = 20, 8


@dataclass
class Epoch:
    """Every sample of some videos, once, with caches that together hold one part in `times` of them."""

    run: Run
    videos: int
    form: str = "jpg"
    times: int = 10

    def __post_init__(self) -> None:
        videos, length = self.run.scaled(self.videos, least=1), CLIP if self.form == "clips" else 1
        self.folder = self.run.fixtures.videos(videos, self.run.frames)
        starts = range(0, self.run.frames - length + 1, length)
        self.samples = [Request(n, range(first, first + length)) for n in range(videos) for first in starts]
        self.mix = self.run.scaled(MIX, least=1)

    def flags(self) -> tuple[str, ...]:
        size = CLIP * SIDE * SIDE * 3 if self.form == "clips" else file_size(self.run, self.folder, *SQUARE)
        return *SQUARE, *cache_flags(len(self.samples) * size // self.times)

    def plan(self, mount: Mount, shuffle: bool) -> list[Request]:
        """Gives the mount its plan, and returns the order to read in: framefs's, or else a true shuffle."""
        files = Files(mount.root, self.form)
        if shuffle:
            return self.shuffled(files)
        order = random.Random(0).sample(self.samples, len(self.samples))
        framefs("plan", "-", stdin=_lines(files, order))
        return order

    def shuffled(self, files: Files, *flags: str) -> list[Request]:
        """Gives a plan with --shuffle, and returns its order."""
        lines = _lines(files, self.samples)
        printed = framefs("plan", *flags, "--shuffle", "--indices", "--mix", str(self.mix), "-", stdin=lines)
        indices = [int(index) for index in printed.split()]
        require(sorted(indices) == list(range(len(self.samples))), "the plan's order does not have each line once")
        return [self.samples[index] for index in indices]

    def race(self, name: str, title: str, at_least: float | None, shuffle: bool, share: float = 1) -> Result:
        """Reads a share of the epoch in a stage for each repeat, and has torchcodec read a sample of each stage."""
        peer, ours, theirs = Peer(self.folder, keep_open=True, side=SIDE), [], []
        setup = peer.fastest_setup(fair_sample(self.samples, CORES))
        with self.run.mount(self.folder, *self.flags()) as mount:
            start = time.perf_counter()
            order = self.plan(mount, shuffle)
            order = order[: round(share * len(order))]
            planning = (time.perf_counter() - start) / len(order)
            for stage in _stages(order, self.run.repeats):
                start = time.perf_counter()
                mine = load(Files(mount.root, self.form), stage)
                ours.append(planning + (time.perf_counter() - start) / len(stage))
                with mount.stopped():  # or it would work ahead off its own clock, on the peer's cores
                    sample = fair_sample(stage, self.run.scaled(5 * CORES))
                    other = peer.load(setup, sample)
                    theirs.append(other.busy_seconds / len(sample))
                    pictures = [picture for request in sample for picture in mine.pictures[stage.index(request)]]
                    require_same(pictures, other.thumbnails)
                    if len(ours) == 1:
                        peer.require_in_step(sample[0], pictures[0], other.thumbnails[0])
            decoded = mount.counter("frames_decoded") / sum(len(request.frames) for request in order)
        each = "clip" if self.form == "clips" else "frame"
        result = speedup(name, title, f"torchcodec at random ({setup})", at_least, each, ours, theirs)
        result.detail += f"; {number(sum(theirs) / sum(ours))}× over all {len(order):,} {each}s"
        result.detail += f"; {number(decoded)} pictures decoded a frame" + (f"; `--mix {self.mix}`" if shuffle else "")
        return result


def _lines(files: Files, order: list[Request]) -> str:
    return "".join(f"{path}\n" for sample in order for path in files.paths(sample))


def _stages(order: list[Request], count: int) -> list[list[Request]]:
    return [order[n * len(order) // count : (n + 1) * len(order) // count] for n in range(count)]


def fair_sample(requests: list[Request], count: int) -> list[Request]:
    """Picks requests at even steps of their distance from a keyframe, so that they cost what the average one does."""
    chance, count = random.Random(0), min(count, len(requests))
    ranked = sorted(chance.sample(requests, len(requests)), key=lambda request: request.frames[0] % GOP)
    return chance.sample([ranked[(2 * n + 1) * len(ranked) // (2 * count)] for n in range(count)], count)


def frames(run: Run) -> Iterator[Result]:
    title = "an epoch of frames over 10 times the cache, with `plan --shuffle`"
    yield Epoch(run, VIDEOS).race("plan-frames", title, 35, shuffle=True)


def clips(run: Run) -> Iterator[Result]:
    title = f"an epoch of all {CLIP}-frame clips over 10 times the cache, with `plan --shuffle`"
    yield Epoch(run, VIDEOS, "clips").race("plan-clips", title, 3.5, shuffle=True)


def own_order(run: Run) -> Iterator[Result]:
    title = "an epoch of frames over 10 times the cache, planned in the user's own shuffle"
    yield Epoch(run, 6).race("plan-own", title, 15, shuffle=False)


def own_order_100(run: Run) -> Iterator[Result]:
    title = "the first tenth of an epoch over 100 times the cache, planned in the user's own shuffle"
    yield Epoch(run, 10, times=100).race("plan-own-100", title, None, shuffle=False, share=0.1)


def waiting(run: Run) -> Iterator[Result]:
    epoch, load_factor = Epoch(run, VIDEOS), 0.7
    with run.mount(epoch.folder, *epoch.flags()) as mount:
        files = Files(mount.root, "jpg")
        paths = (path for request in epoch.plan(mount, shuffle=True) for path in files.paths(request))

        def take(gops: float) -> list[Path]:
            return list(itertools.islice(paths, round(gops * GOP * min(1, 4 * run.scale))))

        _train(take(epoch.mix), 0)  # until the first GOPs have entered
        flat_out = take(epoch.mix)
        step = timed(lambda: _train(flat_out, 0)) / len(flat_out) / load_factor
        late_before = mount.plans()[0]["waits"]
        waits = [100 * _train(take(epoch.mix / 2), step) for _ in range(run.repeats)]
        made_late = mount.plans()[0]["waits"] - late_before
    title = f"the share of its time that a reader waits, if it trains at {load_factor:.0%} of our rate"
    detail = f"its step takes {number(1000 * step)} ms a frame; reads that found their frame not yet made: {made_late}"
    yield Result("plan-wait", title, waits, "%", at_most=5, detail=detail)


def _train(paths: list[Path], step: float) -> float:
    """Reads batches with no prefetching, and spends `step` seconds on each frame. Returns the share spent reading."""
    require(paths, "the epoch is too short for so many repeats")
    reading, start = 0.0, time.perf_counter()
    for batch in (paths[first : first + 32] for first in range(0, len(paths), 32)):
        asked = time.perf_counter()
        files = [read_plainly(path) for path in batch]
        delivered = time.perf_counter()
        reading += delivered - asked
        for file in files:
            decode_jpeg(file)
        time.sleep(max(delivered + step * len(batch) - time.perf_counter(), 0))
    return reading / (time.perf_counter() - start)


def long_list(run: Run) -> Iterator[Result]:
    videos, length = 10 * run.scaled(100, least=1), GOP * run.scaled(40, least=1)
    peaks: list[float] = []

    def plan(count: int) -> float:
        folder, lines = run.fixtures.encoded_as(TINY).videos(count, length), shuffled_list(run, count, length)
        with run.mount(folder) as mount, (mount.root.parent / "order").open("w+b") as order:
            start, peak = time.perf_counter(), 0.0
            command: list[str | Path] = [PROGRAM, "plan", "--shuffle", lines]
            with subprocess.Popen(command, cwd=mount.root.parent, stdout=order) as planner:
                while planner.poll() is None:
                    peak = max(peak, mount.memory(planner.pid))
                    time.sleep(0.05)
            seconds = time.perf_counter() - start
            require(planner.returncode == 0, "framefs plan failed")
            order.seek(0)
            require(sum(1 for _ in order) == count * length, "the plan printed a wrong number of lines")
        if count == videos:
            peaks.append(peak * MIB / 1e6)
        return seconds

    long, short = run.alternate(lambda: plan(videos), lambda: plan(videos // 10))
    title = f"the time to plan {videos * length:,} lines, over a tenth of them"
    detail = f"at best {number(min(long))} against {number(min(short))} s"
    yield Result("plan-lines", title, ratios(long, short), at_most=12.5, detail=detail)
    yield Result("plan-lines-memory", "the peak memory of that command and the mount", peaks, "MB", at_most=1000)


def shuffled_list(run: Run, videos: int, length: int) -> Path:
    """Every frame of some videos in random order, by its path from the folder that holds the mount."""
    folders = [str(frames_folder(Path("mnt"), episode)) for episode in range(videos)]

    def write(out: Path) -> None:
        with out.open("w") as file:
            for n in map(int, np.random.default_rng(0).permutation(videos * length)):
                file.write(f"{folders[n // length]}/{n % length:010d}.jpg\n")

    return run.fixtures.encoded_as(TINY).made(f"list-{videos}x{length}.txt", write)
