"""Adds what `make bench` measured to the published results, and rewrites the manual's tables and plot from those."""

import re
import sys
from pathlib import Path

from bench import results, scale
from bench.fixtures import H264, SIDES
from bench.plot import draw
from bench.report import MEASURED, PUBLISHED, markdown_table
from bench.results import Result
from bench.rows import ROWS
from bench.run import ROOT

# The results that the README shows, in its order.
HEADLINES = (
    "plan-frames",
    "plan-own",
    "plan-clips",
    "shuffled",
    "one-frame",
    "short-gops",
    "export",
    "in-order-clips",
    "lerobot-start",
)


def rewrite(page: Path, parts: dict[str, str]) -> None:
    """Replaces what stands between <!-- NAME --> and <!-- end -->."""
    text = page.read_text()
    for name, part in parts.items():
        marked = re.search(f"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if not marked:
            sys.exit(f"{page} has no part marked <!-- {name} -->")
        text = f"{text[: marked.start(1)]}\n{part}\n\n{text[marked.end(1) :]}"
    page.write_text(text)


def _headlines(speeds: list[Result]) -> str:
    chosen = (r for name in HEADLINES for r in speeds if r.name == name)
    rows = ([r.title, r.against.partition(" (")[0], results.number(r.median) + r.unit] for r in chosen)
    return markdown_table(["workload", "against", "speed"], rows)


def _speeds(speeds: list[Result]) -> str:
    rows = ([r.title, r.against, r.figure(), r.detail] for r in speeds)
    return markdown_table(["workload", "against", "speed", "times"], rows)


def _bounds(bounds: list[Result]) -> str:
    rows = ([r.title, r.figure(), r.detail] for r in bounds)
    return markdown_table(["measure", "result", "notes"], rows)


def _codecs(main: list[Result], everything: list[Result]) -> str:
    rows = []
    for result in main:
        others = [results.find(everything, result.name, encoding.name) for encoding in SIDES]
        if any(others):
            rows.append([result.title, *(r.figure() if r else "" for r in others)])
    return markdown_table(["workload", *(encoding.title for encoding in SIDES)], rows)


def _targets(main: list[Result]) -> str:
    rows = ([f"`{r.row}`", r.title, r.target(), r.figure(), r.verdict()] for r in main if r.target())
    return markdown_table(["row", "measure", "target", "result", "verdict"], rows)


def _settings(shown: list[Result]) -> str:
    commits: dict[str, set[str]] = {}
    for result in shown:
        commits.setdefault(result.setting, set()).add(result.commit)
    return "\n\n".join(
        f"`make bench` measured framefs {', '.join(sorted(measured))} on {setting}."
        for setting, measured in commits.items()
    )


def main() -> None:
    known = results.merged(results.load(PUBLISHED), results.load(MEASURED))
    everything = [r for row in ROWS for r in known if r.row == row]
    results.save(PUBLISHED, everything)

    costs = [r for r in everything if r.name.startswith(scale.PREFIX)]
    h264 = [r for r in everything if r.video == H264.name and r not in costs]
    speeds, bounds = [r for r in h264 if r.against], [r for r in h264 if not r.against]
    others = [r for r in speeds if r.row.startswith("other-")]  # these are not speeds of framefs
    speeds = [r for r in speeds if r not in others]
    tables = {"speeds": _speeds(speeds), "codecs": _codecs(h264, everything), "bounds": _bounds(bounds)}
    tables["alternatives"] = _speeds(others)
    rewrite(ROOT / "README.md", {"headlines": _headlines(speeds)})
    rewrite(ROOT / "docs" / "performance.md", {"machine": _settings(everything), **tables})
    rewrite(ROOT / "docs" / "clusters.md", {"machine": _settings(costs), **scale.tables(costs)})
    rewrite(ROOT / "bench" / "README.md", {"targets": _targets(h264)})
    draw(speeds, everything, ROOT / "docs" / "performance.svg")


if __name__ == "__main__":
    main()
