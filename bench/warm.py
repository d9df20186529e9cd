"""The row for a second read, which the kernel should answer alone."""

import shutil
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.fixtures import GOP
from bench.mount import frame_path, read_plainly
from bench.results import Result, number, ratios
from bench.run import Run, require, timed


def second_read(run: Run) -> Iterator[Result]:
    # Both paths are equally deep, since each folder on the way costs time.
    with run.mount(run.fixtures.videos(1, GOP)) as mount, run.scratch() as scratch:
        served = [frame_path(mount.root, 0, frame) for frame in range(50)]
        native = [frame_path(scratch / "mnt", 0, frame) for frame in range(50)]
        native[0].parent.mkdir(parents=True)
        for original, copy in zip(served, native, strict=True):
            shutil.copyfile(original, copy)
            require(read_plainly(original) == read_plainly(copy), f"a second read of {original.name} gave other bytes")

        def compare(name: str, title: str, read: Callable[[Path], bytes], at_most: float | None) -> Result:
            ours, theirs = run.alternate(lambda: _each(read, served), lambda: _each(read, native))
            detail = f"{number(1e6 * statistics.median(ours))} against {number(1e6 * statistics.median(theirs))} µs"
            return Result(name, title, ratios(ours, theirs), at_most=at_most, detail=detail)

        def requests() -> int:
            return mount.counter("fuse_requests") + mount.counter("fuse_ioctls")

        before = requests()
        yield compare("second-read", "the time of a second read, over a native file's", read_plainly, 2)
        yield Result("second-read-requests", "requests that it sends the daemon", [requests() - before], "", at_most=0)
        title = "the same through Python's `open`, whose `ioctl` does reach the daemon"
        yield compare("second-read-open", title, Path.read_bytes, None)


def _each(read: Callable[[Path], bytes], paths: list[Path]) -> float:
    """The seconds that one read takes, in the median of many passes."""
    return statistics.median(timed(lambda: [len(read(path)) for path in paths]) for _ in range(40)) / len(paths)
