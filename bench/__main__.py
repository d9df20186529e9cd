"""Runs the rows that are asked for, prints what they find, and merges it into the results file."""

import argparse
import os
import re
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import torchcodec

from bench import bounds, extract, loaders, published, remote, warm
from bench.fixtures import H264, SIDES, Fixtures, find_source
from bench.report import DATA, RESULTS, terminal_table
from bench.results import Record, Result
from bench.run import CORES, Run, framefs


@dataclass(frozen=True)
class Row:
    measure: Callable[[Run], Iterator[Result]]
    sides: bool = False  # it is also run on the other videos


ROWS = {
    "listing": Row(extract.listing, sides=True),
    "copy": Row(extract.copy, sides=True),
    "shuffled": Row(loaders.shuffled, sides=True),
    "over-cache": Row(loaders.over_cache, sides=True),
    "whole-epoch": Row(loaders.whole_epoch),
    "one-frame": Row(loaders.one_frame, sides=True),
    "spread": Row(loaders.spread, sides=True),
    "clips": Row(loaders.clips, sides=True),
    "intra": Row(loaders.intra, sides=True),
    "in-order": Row(loaders.in_order, sides=True),
    "mp4": Row(extract.mp4),
    "labels": Row(extract.labels),
    "second-read": Row(warm.second_read, sides=True),
    "large-listing": Row(bounds.large_listing),
    "tar": Row(published.tar),
    "manifest": Row(published.manifest),
    "memory": Row(bounds.memory),
    "many-videos": Row(bounds.many_videos),
    "lookups": Row(bounds.lookups),
    "long-video": Row(bounds.long_video),
    "stall": Row(bounds.stall),
    "s3": Row(remote.s3),
    "costs": Row(remote.costs),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--only", default="", help="rows, separated by commas: " + ", ".join(ROWS))
    parser.add_argument("--repeats", type=int, default=3, help="of each comparison on the 720p video")
    parser.add_argument("--side-repeats", type=int, default=1, help="on the other videos; 0 leaves them out")
    parser.add_argument("--scale", type=float, default=1, help="the share of each workload; under 1, nothing is saved")
    parser.add_argument("--video", help="the video to make the fixtures from")
    arguments = parser.parse_args()
    arguments.only = arguments.only.split(",") if arguments.only else list(ROWS)
    if unknown := [name for name in arguments.only if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}; choose from {', '.join(ROWS)}")
    if arguments.repeats < 1 or not 0 < arguments.scale <= 1:
        parser.error("give at least 1 repeat, and a scale above 0 and up to 1")
    if arguments.video and not Path(arguments.video).is_file():
        parser.error(f"{arguments.video} is not a file")
    return arguments


def describe_machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kernel = ".".join(os.uname().release.split(".")[:2])
    return (
        f"{CORES} cores of {models[0]}, {memory:.0f} GiB of memory, Linux {kernel}, torchcodec {torchcodec.__version__}"
    )


def open_record(source: Path | None) -> Record:
    """The saved results, unless they are from another machine or video."""
    new = Record(describe_machine(), source.name if source else "FFmpeg's testsrc2")
    old = Record.load(RESULTS) if RESULTS.exists() else new
    return old if (old.machine, old.source) == (new.machine, new.source) else new


def plan(arguments: argparse.Namespace, source: Path | None) -> Iterator[tuple[str, Run]]:
    """The rows with targets come first, so that a run that is cut short has them."""
    first = Run(Fixtures(DATA, source, H264), arguments.repeats, arguments.scale)
    yield from ((name, first) for name in arguments.only)
    for encoding in SIDES if arguments.side_repeats > 0 else ():
        side = Run(Fixtures(DATA, source, encoding), arguments.side_repeats, arguments.scale / 2)
        yield from ((name, side) for name in arguments.only if ROWS[name].sides)


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that mounts are unmounted
    source, version = find_source(arguments.video), framefs("version").splitlines()[0]
    record, found, failed = open_record(source), [], []
    print(record.machine, flush=True)
    for name, run in plan(arguments, source):
        encoding, start = run.fixtures.encoding, time.monotonic()
        os.sync()  # what the last row wrote is not flushed on this one's time
        try:
            results = [replace(r, video=encoding.name, version=version) for r in ROWS[name].measure(run)]
        except Exception:
            traceback.print_exc()
            failed.append(f"{name} on {encoding.title}")
            continue
        figures = ", ".join(result.figure() for result in results)
        print(f"{name} on {encoding.title}, in {time.monotonic() - start:.0f} s: {figures}", flush=True)
        for result in results:
            found.append(result if encoding == H264 else replace(result, at_least=None, at_most=None))
            record.add(found[-1])
        if arguments.scale == 1:
            record.save(RESULTS)
    print("\n" + terminal_table(found))
    if failed:
        print("\nThese rows failed: " + ", ".join(failed), file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
