"""The tables and the chart of docs/benchmarks.md, from the rows that the suites have kept."""

import re
from pathlib import Path

from benchmarks import rows
from benchmarks.suites import SUITES, matrix

PLACE = re.compile(r"^<!-- (\w+) -->\n.*?^<!-- end -->$", re.MULTILINE | re.DOTALL)
MET, MISSED, INK = "#2a6fb0", "#c8452c", "#222222"


def write(page: Path, folder: Path):
    """Fill each place of the page that opens with a suite's name, or with `chart`."""
    kept = {suite: rows.load(rows.path_of(folder, suite)) for suite in SUITES}
    text, picture = page.read_text("utf-8"), page.with_suffix(".svg")
    names = PLACE.findall(text)
    needed = set(names) - {"chart"}
    if lacking := {suite for suite in SUITES if (suite in needed) != bool(kept[suite])}:
        raise SystemExit(
            f"no results, or no place for them in {page}: {', '.join(sorted(lacking))}"
        )

    def filled(name):
        if name == "chart":
            return f"![Each speed ratio beside its target]({picture.name})"
        if name == "matrix":
            return matrix.tables(kept[name])
        return "\n".join([rows.HEADER, *(row.markdown() for row in kept[name])])

    if "chart" in names:
        chart([row for name in names for row in kept.get(name, []) if row.least_ratio], picture)
    text = PLACE.sub(lambda found: f"<!-- {found[1]} -->\n{filled(found[1])}\n<!-- end -->", text)
    page.write_text(text, "utf-8")


def chart(shown, path: Path):
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure((9, 0.9 + 0.21 * len(shown)), layout="constrained")
    axes = figure.subplots()
    places = range(len(shown))
    ratios, targets = [row.ratio for row in shown], [row.least_ratio for row in shown]
    axes.axvline(1, color="#999999", linewidth=0.8)
    axes.hlines(places, targets, ratios, color="#bbbbbb")
    axes.scatter(targets, places, marker="|", s=80, color=INK, label="target", zorder=3)
    for label, colour, met in (("met", MET, True), ("missed", MISSED, False)):
        if chosen := [i for i in places if (ratios[i] >= targets[i]) == met]:
            axes.scatter([ratios[i] for i in chosen], chosen, color=colour, label=label, zorder=2)
    for place, ratio, target in zip(places, ratios, targets, strict=True):
        at, side = (ratio * 1.13, "left") if ratio >= target else (ratio / 1.13, "right")
        axes.text(at, place, f"{rows.digits(ratio)}x", size=8, ha=side, va="center")
    axes.set(xscale="log", ylim=(len(shown) - 0.4, -0.6))
    axes.set_xlim(min(*ratios, *targets, 1) / 2.5, 2.5 * max(*ratios, *targets, 1))
    axes.set_xlabel("The other's time over alm's; further right is faster")
    axes.set_yticks(places, [f"{row.work} ({row.peer})" for row in shown], size=8)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.xaxis.set_minor_formatter("")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color="#eeeeee")
    axes.set_axisbelow(True)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    # Text stays text, and equal rows give an equal file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "alm"}):
        figure.savefig(path, metadata={"Date": None})
