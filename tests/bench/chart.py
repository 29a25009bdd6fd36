#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws the frame rates in a CSV file from vkfilters-bench as an SVG bar chart."""

import argparse
import csv
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

OURS = "vkfilters"
LIMIT = "PCIe limit"

WIDTH = 760
MARGIN = 16
BAR_LEFT = 230
BAR_SPAN = 460
ROW = 18
HEADING = 36

STYLE = """
text { font: 12px sans-serif; fill: #24292f }
.heading { font-weight: bold }
.label { text-anchor: end }
.note { fill: #57606a }
.ours { fill: #0969da }
.peer { fill: #afb8c1 }
.limit { stroke: #57606a; stroke-dasharray: 3 3 }
"""


@dataclass
class Job:
    """One part of the report, with its frame rates by contestant."""

    description: str = ""
    rates: dict[str, float] = field(default_factory=dict)


def read_jobs(path: Path) -> dict[str, Job]:
    """Groups the rows by job."""
    jobs: dict[str, Job] = {}
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            job = jobs.setdefault(row["job"], Job())
            if row["figure"] == "description":
                job.description = row["value"]
            elif row["unit"] == "fps":
                job.rates[row["figure"]] = float(row["value"])
    return jobs


def text(x: float, y: float, words: str, style: str) -> str:
    """An SVG text element."""
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{style}">{escape(words)}</text>'


def contestants(job: Job) -> list[tuple[str, float]]:
    """Names and frame rates, fastest first."""
    rates = [(name, rate) for name, rate in job.rates.items() if name != LIMIT]
    return sorted(rates, key=lambda entry: -entry[1])


def draw_job(job: Job, top: int) -> Iterator[str]:
    """A heading, a bar for each contestant, and the PCIe limit as a line."""
    scale = BAR_SPAN / max(job.rates.values())
    limit_x = BAR_LEFT + job.rates[LIMIT] * scale
    y = top + HEADING

    yield text(MARGIN, y - 6, job.description, "heading")
    yield f'<path d="M{limit_x:.1f} {y}v{ROW * len(contestants(job))}" class="limit"/>'
    for name, rate in contestants(job):
        style = "ours" if name == OURS else "peer"
        length = rate * scale
        yield text(BAR_LEFT - 8, y + 13, name, "label")
        yield (
            f'<rect x="{BAR_LEFT}" y="{y + 2}" width="{length:.1f}" height="{ROW - 4}" '
            f'class="{style}"/>'
        )
        # A figure that would cross the line stands after it.
        end = BAR_LEFT + length
        x = limit_x if end < limit_x < end + 45 else end
        yield text(x + 5, y + 13, f"{rate:.0f}" if rate >= 10 else f"{rate:.1f}", "note")
        y += ROW


def draw(jobs: dict[str, Job]) -> str:
    """The chart of every job that has a peer to compare with."""
    title = "Frames per second, system memory to system memory (dashed: the PCIe limit)"
    parts = [text(MARGIN, 24, title, "heading")]
    parts.append(text(MARGIN, 42, jobs["machine"].description, "note"))
    top = 46
    for job in jobs.values():
        if OURS in job.rates and len(contestants(job)) > 1:
            parts.extend(draw_job(job, top))
            top += HEADING + ROW * len(contestants(job))
    size = f'width="{WIDTH}" height="{top + MARGIN}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {top + MARGIN}">',
            f"<style>{STYLE}</style>",
            f'<rect {size} fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )


def main() -> None:
    """Reads the CSV file and writes the chart."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="written by vkfilters-bench --csv")
    parser.add_argument("svg", type=Path)
    arguments = parser.parse_args()
    arguments.svg.write_text(draw(read_jobs(arguments.csv)), encoding="utf-8")


if __name__ == "__main__":
    main()
