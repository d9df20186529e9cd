"""The estimate of a cluster in docs/clusters.md: measured unit costs, multiplied up."""

from bench.report import markdown_table
from bench.results import Result, number

PREFIX = "cost-"  # of the names of the results that it uses
DATASET_BYTES = 10**15
NODES = 256
FRAMES_A_SECOND = 1000  # that one node's training reads


def tables(results: list[Result]) -> dict[str, str]:
    """Returns the page's parts, from the results whose names start with PREFIX."""
    cost = {r.name.removeprefix(PREFIX): r.median for r in results}
    return {
        "measured": markdown_table(["unit cost", "measured"], ([r.title, r.figure()] for r in results)),
        "index": _index(cost),
        "reading": _reading(cost),
    }


def _index(cost: dict[str, float]) -> str:
    frames = DATASET_BYTES / cost["video-bytes"]
    videos = frames / cost["video-frames"]
    size, hours = frames * cost["index-bytes"], videos * cost["cpu-index"] / 1000 / 3600
    rows = [
        ["frames", _count(frames), _count(frames / NODES)],
        ["videos, and so files in the index", _count(videos), _count(videos / NODES)],
        ["size of the index", _bytes(size), _bytes(size / NODES)],
        ["core-hours to build it", number(hours), number(hours / NODES)],
        ["requests to build it", _count(n := videos * cost["requests-index"]), _count(n / NODES)],
    ]
    return markdown_table(["estimate", _bytes(DATASET_BYTES), f"each of {NODES} nodes"], rows)


def _reading(cost: dict[str, float]) -> str:
    def column(cpu_ms: float, requests: float, size: float) -> list[str]:
        everywhere = NODES * FRAMES_A_SECOND
        return [
            number(FRAMES_A_SECOND * cpu_ms / 1000),
            number(FRAMES_A_SECOND * requests),
            _bytes(FRAMES_A_SECOND * size),
            number(everywhere * cpu_ms / 1000),
            number(everywhere * requests),
            _bytes(everywhere * size),
        ]

    measures = ("cores", "requests a second", "bytes a second")
    titles = [f"{measure}, {where}" for where in ("one node", f"{NODES} nodes") for measure in measures]
    in_order = column(cost["cpu-in-order"], cost["requests-in-order"], cost["video-bytes"])
    at_random = column(cost["cpu-random"], cost["requests-random"], cost["bytes-random"])
    header = [f"estimate, at {FRAMES_A_SECOND:,} frames a second on each node", "in order", "single frames at random"]
    return markdown_table(header, zip(titles, in_order, at_random, strict=True))


def _count(value: float) -> str:
    return _in_thousands(value, ["", "thousand", "million", "billion", "trillion"])


def _bytes(value: float) -> str:
    return _in_thousands(value, ["B", "kB", "MB", "GB", "TB", "PB"])


def _in_thousands(value: float, units: list[str]) -> str:
    power = max((n for n in range(len(units)) if value >= 1000**n), default=0)
    return f"{number(value / 1000**power)} {units[power]}".strip()
