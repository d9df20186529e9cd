"""What the benchmark found, and the file that keeps it between runs."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Result:
    """One figure, with a value for each repeat."""

    name: str
    title: str
    values: list[float]
    unit: str = "×"
    at_least: float | None = None
    at_most: float | None = None
    against: str = ""
    detail: str = ""
    video: str = ""  # set by the runner, as is the version
    version: str = ""

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def figure(self) -> str:
        """The median, then the lowest and highest values if they differ."""
        low, high = number(min(self.values)), number(max(self.values))
        return self._with_unit(self.median) + (f" ({low} to {high})" if low != high else "")

    def target(self) -> str:
        if self.at_least is not None:
            return "≥ " + self._with_unit(self.at_least)
        return "" if self.at_most is None else "≤ " + self._with_unit(self.at_most)

    def verdict(self) -> str:
        if self.at_least is not None:
            return "met" if self.median >= self.at_least else "missed"
        if self.at_most is not None:
            return "met" if self.median <= self.at_most else "missed"
        return ""

    def _with_unit(self, value: float) -> str:
        return number(value) + (self.unit if self.unit in ("", "×", "%") else " " + self.unit)


def number(value: float) -> str:
    """Three significant digits, with no exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 100 else f"{rounded:.6f}".rstrip("0").rstrip(".")


def ratios(above: list[float], below: list[float]) -> list[float]:
    """Divides repeat by repeat, so that a slow moment of the machine touches both sides."""
    return [a / b for a, b in zip(above, below, strict=True)]


def speedup(
    name: str, title: str, against: str, at_least: float | None, each: str, ours: list[float], theirs: list[float]
) -> Result:
    """Compares the seconds that framefs and a peer took for each item."""
    mine, other = (number(1000 * statistics.median(seconds)) for seconds in (ours, theirs))
    detail = f"{mine} against {other} ms a {each}"
    return Result(name, title, ratios(theirs, ours), at_least=at_least, against=against, detail=detail)


@dataclass
class Record:
    """The newest result of each name and video, all from one machine and one source video."""

    machine: str
    source: str
    results: list[Result] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> "Record":
        saved = json.loads(path.read_text())
        return cls(saved["machine"], saved["source"], [Result(**result) for result in saved["results"]])

    def save(self, path: Path) -> None:
        draft = path.with_suffix(".part")
        draft.write_text(json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n")
        draft.replace(path)

    def add(self, result: Result) -> None:
        self.results = list({(r.name, r.video): r for r in [*self.results, result]}.values())

    def find(self, name: str, video: str) -> Result | None:
        return next((r for r in self.results if (r.name, r.video) == (name, video)), None)
