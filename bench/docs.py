"""Rewrites the marked parts of docs/performance.md and docs/scale.md, and the plot, from the results file."""

import re
import sys
from pathlib import Path

from bench import scale
from bench.fixtures import H264, SIDES
from bench.plot import draw
from bench.report import RESULTS, markdown_table
from bench.results import Record, Result
from bench.run import ROOT

DOCS = ROOT / "docs"


def rewrite(page: Path, parts: dict[str, str]) -> None:
    """Replaces what stands between <!-- NAME --> and <!-- end -->."""
    text = page.read_text()
    for name, part in parts.items():
        marked = re.search(f"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if not marked:
            sys.exit(f"{page} has no part marked <!-- {name} -->")
        text = f"{text[: marked.start(1)]}\n{part}\n\n{text[marked.end(1) :]}"
    page.write_text(text)


def _verdict(result: Result) -> str:
    return result.target() + {"met": ", met", "missed": ", **missed**", "": ""}[result.verdict()]


def _speeds(record: Record, results: list[Result]) -> str:
    def beside(result: Result) -> list[str]:
        others = (record.find(result.name, encoding.name) for encoding in SIDES)
        return [other.figure() if other else "" for other in others]

    header = ["workload", "against", H264.title, "target", "times", *(encoding.title for encoding in SIDES)]
    rows = ([r.title, r.against, r.figure(), _verdict(r), r.detail, *beside(r)] for r in results)
    return markdown_table(header, rows)


def _bounds(record: Record, results: list[Result]) -> str:
    def notes(result: Result) -> str:
        others = ((encoding, record.find(result.name, encoding.name)) for encoding in SIDES)
        return "; ".join(filter(None, [result.detail, *(f"{e.title}: {r.figure()}" for e, r in others if r)]))

    rows = ([r.title, r.figure(), _verdict(r), notes(r)] for r in results)
    return markdown_table(["measure", "result", "target", "notes"], rows)


def main() -> None:
    if not RESULTS.exists():
        sys.exit(f"there are no results in {RESULTS}; run `make bench` first")
    record = Record.load(RESULTS)
    results = [r for r in record.results if r.video == H264.name and not r.name.startswith(scale.PREFIX)]
    speeds, bounds = [r for r in results if r.against], [r for r in results if not r.against]
    builds = " and ".join(dict.fromkeys(r.version for r in record.results))
    machine = f"`make bench` measured {builds} on {record.machine}. The videos were made from {record.source}."
    tables = {"speeds": _speeds(record, speeds), "bounds": _bounds(record, bounds)}
    plot = "![The table of speeds as a plot](performance.svg)"
    rewrite(DOCS / "performance.md", {"machine": machine, "plot": plot, **tables})
    draw(record, speeds, DOCS / "performance.svg")
    try:
        rewrite(DOCS / "scale.md", {"machine": machine, **scale.tables(record)})
    except KeyError as missing:
        sys.exit(f"docs/scale.md needs the result {missing}; run `make bench ONLY=s3,costs`")


if __name__ == "__main__":
    main()
