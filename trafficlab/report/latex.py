"""A table as LaTeX that fits a journal's page, in which a name or a cause stays text."""

import re
import string
import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from trafficlab.results.layouts import Cell, Table
from trafficlab.sweep.display import one_line

TEXT_WIDTH_PT = 345
"""Of LaTeX's article class, which is narrower than most journals' pages."""
_COLUMN_PT = 240
"""A table within this fits one of two columns."""
_MOST_LINES = 42
_WIDEST_NAME_PT = 150
_LONGEST_WORD = 28
_GAP_PT = 8
_LATEX = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        **{letter: f"{{{letter}}}" for letter in "[]*"},  # After \\ they would be read as its arguments.
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def latex(table: Table, label: str) -> str:
    """In 8 pt type, never shrunk: what is too wide goes on below, and what is too long in a further float."""
    rows = [[_on_paper(cell) for cell in row] for row in table.rows]
    table = table._replace(rows=rows).without_empty_columns()
    parts = [_Part(table.only([*range(table.keys), *columns])) for columns in _across(table)]
    floats: list[list[_Part]] = [[]]
    for part in chain.from_iterable(map(_Part.pieces, parts)):
        if floats[-1] and sum(each.lines for each in (*floats[-1], part)) > _MOST_LINES:
            floats.append([])
        floats[-1].append(part)
    lines = [r"% Needs \usepackage{booktabs}"]
    for number, held in enumerate(floats, 1):
        lines += _float(
            held, "Continued. " * (number > 1) + table.caption, label + f"-{number}" * (number > 1)
        )
    return "\n".join([*lines, ""])


def _on_paper(cell: Cell) -> Cell:
    return cell._replace(text=cell.text if cell.paper is None else cell.paper, detail="")


def _escape(text: str) -> str:
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", one_line(text).translate(_LATEX))


def _points(text: str, bold: bool = False) -> float:
    """A little over its width in Computer Modern at 8 pt, which is wider than Times."""
    widths = {" .,:;()[]'!ijlfI|": 3.0, "trs": 3.6, string.digits + "/$acegovz*": 4.3, "mwMW%@&#+-=<>±": 7.2}
    size = sum(
        next((pt for letters, pt in widths.items() if each in letters), 6.5 if each.isupper() else 4.8)
        for each in text
    )
    return size * (1.16 if bold else 1)


def _width_pt(table: Table, column: int) -> float:
    cells = (row[column] for row in table.rows)
    marks = (_points(cell.text, cell.bold) + 4 * (bool(cell.note) + _is_clear(cell)) for cell in cells)
    widest = max([*marks, *map(_points, table.header[column].split())], default=0)
    return widest if column in table.numeric else min(widest, _WIDEST_NAME_PT)


def _paragraph(text: str, width_pt: float) -> str:
    return rf"\parbox[t]{{{width_pt:.0f}pt}}{{\raggedright\hangindent=1em {text}\strut}}"


def _is_clear(cell: Cell) -> bool:
    return cell.tone in ("better", "worse")


def _across(table: Table) -> Iterator[list[int]]:
    """As many columns at a time as fit beside the rows' names, shared out evenly."""
    room_pt = TEXT_WIDTH_PT - _width_pt(table, table.keys - 1)
    widths = {n: _width_pt(table, n) + _GAP_PT for n in range(table.keys, len(table.header))}
    columns = list(widths)
    for size in range(len(columns), 0, -1):
        even = -(-len(columns) // -(-len(columns) // size))
        parts = [columns[first : first + even] for first in range(0, len(columns), even)]
        if size == 1 or all(sum(map(widths.__getitem__, part)) <= room_pt for part in parts):
            yield from parts
            return
    yield []


class _Part:
    """One tabular. All but the last of the columns that name a row become headings between the rows."""

    def __init__(self, table: Table, widths_pt: Sequence[float] = ()) -> None:
        self.table, self.first = table, table.keys - 1
        self.widths_pt = list(
            widths_pt or (_width_pt(table, n) for n in range(self.first, len(table.header)))
        )
        if not widths_pt and _WIDEST_NAME_PT in self.widths_pt:  # The last that wraps takes the room left.
            at = len(self.widths_pt) - 1 - self.widths_pt[::-1].index(_WIDEST_NAME_PT)
            longest_pt = max(_points(row[self.first + at].text) for row in table.rows)
            self.widths_pt[at] = max(
                _WIDEST_NAME_PT, min(longest_pt, _WIDEST_NAME_PT + TEXT_WIDTH_PT - self.width_pt)
            )
        self.lines = 3 + sum(map(self._height, table.rows)) + 1.3 * len(self._groups()) * bool(self.first)

    @property
    def width_pt(self) -> float:
        return sum(self.widths_pt) + _GAP_PT * (len(self.widths_pt) - 1)

    def _height(self, row: Sequence[Cell]) -> float:
        cells = zip(row[self.first :], self.widths_pt, strict=True)
        return max(1 + _points(cell.text) // (width_pt + 1) for cell, width_pt in cells)

    def _groups(self) -> list[tuple[Sequence[Cell], list[Sequence[Cell]]]]:
        return [
            (names, list(rows)) for names, rows in groupby(self.table.rows, lambda row: row[: self.first])
        ]

    def pieces(self) -> Iterator[_Part]:
        """Each fits a page, and ends with a group where it can."""
        if self.lines <= _MOST_LINES or len(self.table.rows) == 1:
            yield self
            return
        groups, rows = self._groups(), self.table.rows
        half = sum(len(each) for _, each in groups[: len(groups) // 2]) or len(rows) // 2
        for some in (rows[:half], rows[half:]):
            yield from _Part(self.table._replace(rows=some), self.widths_pt).pieces()

    def tabular(self, marks: dict[str, str]) -> Iterator[str]:
        table, columns = self.table, range(self.first, len(self.table.header))
        wraps = {n: pt for n, pt in zip(columns, self.widths_pt, strict=True) if pt >= _WIDEST_NAME_PT}

        def text(cell: Cell, column: int = -1) -> str:
            words = _escape(cell.text)
            if column in wraps:  # A path or a long id must be able to break.
                pieces = (textwrap.wrap(word, _LONGEST_WORD) for word in one_line(cell.text).split())
                words = " ".join(r"\allowbreak{}".join(map(_escape, word)) for word in pieces)
            words = rf"\textbf{{{words}}}" if cell.bold and words else words
            if sign := "*" * _is_clear(cell) + marks.get(cell.note, ""):
                # Beside a number it takes no room, so that the digits stay in line.
                words += rf"\rlap{{$^{{{sign}}}$}}" if column in table.numeric else f"$^{{{sign}}}$"
            return _paragraph(words, wraps[column]) if column in wraps else words

        def title(column: int) -> str:
            lines: list[str] = []
            for word in table.header[column].split():
                fits = lines and _points(f"{lines[-1]} {word}") <= self.widths_pt[column - self.first]
                lines = [*lines[:-1], f"{lines[-1]} {word}"] if fits else [*lines, word]
            side, stacked = "r" if column in table.numeric else "l", r"\\".join(map(_escape, lines))
            return (
                rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}" if lines[1:] else stacked
            )

        sides = "".join("r" if n in table.numeric else "l" for n in columns)
        yield rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}"
        yield from (r"\toprule", " & ".join(map(title, columns)) + r" \\")
        for names, rows in self._groups():
            yield r"\midrule"
            if names:
                heading = _paragraph(rf"\itshape {', '.join(map(text, names))}", 0.85 * self.width_pt)
                yield rf"\multicolumn{{{len(columns)}}}{{@{{}}l@{{}}}}{{{heading}}} \\"
            yield from (" & ".join(text(row[n], n) for n in columns) + r" \\" for row in rows)
        yield from (r"\bottomrule", r"\end{tabular}")


def _float(parts: Sequence[_Part], caption: str, label: str) -> Iterator[str]:
    cells = [cell for part in parts for row in part.table.rows for cell in row]
    notes = dict.fromkeys(cell.note for cell in cells if cell.note)
    marks = {note: string.ascii_lowercase[n % 26] * (n // 26 + 1) for n, note in enumerate(notes)}
    legend = [r"$^*$The 95\% interval leaves out zero."] * any(map(_is_clear, cells))
    legend += [f"$^{{{mark}}}${_escape(note)}." for note, mark in marks.items()]
    is_narrow = max(part.width_pt for part in parts) <= _COLUMN_PT
    kind, room_pt = ("table", _COLUMN_PT) if is_narrow else ("table*", TEXT_WIDTH_PT)
    spare_pt = min(6, *((room_pt - part.width_pt) / len(part.widths_pt) for part in parts))
    yield from (rf"\begin{{{kind}}}", r"\centering", rf"\caption{{{' '.join([_escape(caption), *legend])}}}")
    yield from (rf"\label{{tab:{label}}}", r"\smallskip\footnotesize")
    yield rf"\setlength{{\tabcolsep}}{{{(_GAP_PT + spare_pt) / 2:.1f}pt}}"
    for number, part in enumerate(parts):
        yield from [r"\par\medskip"] * bool(number)
        yield from part.tabular(marks)
    yield rf"\end{{{kind}}}"
