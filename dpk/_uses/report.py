"""An explanation's table as text, HTML or CSV. Users' labels stay text in each."""

import csv
import html
import io
from collections.abc import Callable
from typing import NamedTuple

from dpk._support.output import csv_text, printable

_LONGEST_NAME = 300


class Report(NamedTuple):
    title: str
    unit: str
    rows: list[tuple[str, int, int, float]]  # a name, its count in each tree, and its part
    rest: float  # of the score, after the rows
    alone: tuple[int, int]  # how many only the first tree has, and only the second
    notes: tuple[str, ...] = ()

    def shared(self) -> list[tuple[str, int, int, float]]:
        return [(_short(name), a, b, part) for name, a, b, part in self.rows if part]

    def remarks(self) -> list[str]:
        remarks = [f"all else that is shared adds {self.rest:.4g}"] if self.rest else []
        for side, count, other in ("first", self.alone[0], 2), ("second", self.alone[1], 1):
            examples = [_short(row[0]) for row in self.rows if not row[other] and not row[3]]
            if count:
                more = ["..."] * (count > len(examples))
                remarks.append(f"only in the {side} ({count:,}):  {';  '.join(examples + more)}")
        return [*self.notes, *remarks]


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]} ..."


def as_text(report: Report) -> str:
    lines = [report.title, f"{'part':>10} {'first':>6} {'second':>6}  {report.unit}"]
    lines += [f"{part:10.4g} {a:6} {b:6}  {name}" for name, a, b, part in report.shared()]
    return "\n".join(map(printable, lines + report.remarks()))


def _escaped(text: str) -> str:
    # Isolated, or right-to-left labels would reverse the path around them.
    labels = html.escape(printable(text)).split(" ")
    return " ".join(label if label.isascii() else f"<bdi>{label}</bdi>" for label in labels)


def as_html(report: Report, draw: Callable[[], str]) -> str:
    try:
        picture = draw()
    except (ImportError, ValueError) as error:
        picture = f"<p>{_escaped(report.title)}</p><p>No picture: {_escaped(str(error))}</p>"
    rows = "".join(
        f"<tr><td>{part:.4g}</td><td>{a}</td><td>{b}</td>"
        f'<td style="text-align:left">{_escaped(name)}</td></tr>'
        for name, a, b, part in report.shared()
    )
    return (
        f'<div style="font-family:sans-serif"><div style="overflow-x:auto">{picture}</div>'
        '<table style="text-align:right;border-spacing:1em 0.1em"><tr><th>part</th>'
        f'<th>first</th><th>second</th><th style="text-align:left">{report.unit}</th></tr>'
        f"{rows}</table>{''.join(f'<p>{_escaped(x)}</p>' for x in report.remarks())}</div>"
    )


def as_page(title: str, body: str) -> str:
    return f'<!DOCTYPE html><meta charset="utf-8"><title>{html.escape(title)}</title>{body}'


def as_csv(report: Report) -> str:
    writer = csv.writer(text := io.StringIO())
    writer.writerow([report.unit, "first", "second", "part"])
    writer.writerows((csv_text(name), *numbers) for name, *numbers in report.rows)
    if report.rest:
        writer.writerow(["all else that is shared", "", "", report.rest])
    return text.getvalue()
