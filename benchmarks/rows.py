"""Results, and the JSON file in which each suite's are kept."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

HEADER = "| Work | Seconds | Peak MB | Beside, seconds | Result | Target |\n" + "| --- " * 6 + "|"


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float = 0


@dataclass(frozen=True)
class Row:
    work: str
    ours: Timing | None = None
    peer: str = ""
    theirs: Timing | None = None
    target: str = ""
    figure: str = ""

    @property
    def ratio(self):
        return self.theirs.seconds / self.ours.seconds if self.ours and self.theirs else None

    @property
    def least_ratio(self):
        """The target, if it is one for the ratio."""
        found = self.ratio and not self.figure and re.match(r"([\d.]+)x", self.target)
        return float(found[1]) if found else None

    def markdown(self):
        missed = self.least_ratio and self.ratio < self.least_ratio
        cells = [
            self.work,
            digits(self.ours.seconds) if self.ours else "",
            f"{self.ours.megabytes:.0f}" if self.ours and self.ours.megabytes else "",
            f"{self.peer}: {digits(self.theirs.seconds)}" if self.theirs else self.peer,
            self.figure or (f"{digits(self.ratio)}x" if self.ratio else ""),
            f"{self.target}, **missed**" if missed else self.target,
        ]
        return f"| {' | '.join(cells)} |"


def digits(number, significant=3):
    """Rounded, and with no exponent."""
    return f"{float(f'{number:.{significant}g}'):f}".rstrip("0").rstrip(".")


def path_of(folder: Path, suite):
    return folder / "rows" / f"{suite}.json"


def save(path: Path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(list(map(asdict, rows)), indent=1), "utf-8")


def load(path: Path):
    records = json.loads(path.read_text("utf-8")) if path.exists() else []
    return [
        Row(**record | {key: Timing(**record[key]) for key in ("ours", "theirs") if record[key]})
        for record in records
    ]
