"""CSV files that people edit: read as spreadsheets save them, and written so that text stays text."""

import csv
import io
import re
import tempfile
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice, zip_longest
from pathlib import Path

from trafficlab.errors import InputError
from trafficlab.files import replacing

MAX_BYTES = 20 << 20
_TITLE_ROWS = 50
_FORMULA = ("=", "+", "-", "@")
_EMPTY = ("", "-", "\u2013", "\u2014", "*", "n/a", "#n/a", "na", "nan", "null", "none")
_DECIMALS = ((",", "."), (";", ","))
"""Delimiters, each with the decimal mark that goes with it."""
_UNIT = re.compile(r"(?i)[(\[]?(-|s|secs?|seconds|min|hh:?mm|veh.*|vph|%|units?|)[)\]]?")
_BRACKETS = r"\(.*\)|\[.*\]"
_TOTAL = re.compile(
    r"(?i)((grand|sub|hour|hourly)\W*)?(totals?|sum)\b.*|.*\stotals?:?"
    r"|phf\b.*|([ap]m )?peak\W*(hour|hr|15).*|% [a-z .]+|[a-z .]+ %"
)
_NUMBER = re.compile(r"[-+]?\d[\d.,]* ?(s|secs?|seconds|%)?")
_ASIDE = re.compile(r"(note|comment|remark|street).*|.*total|sum|from|to|name|id|no|row|index|unnamed\d+")
"""Columns that are plainly for the reader."""

ColumnOf = Callable[[str], str | None]
_Lines = Sequence[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: Mapping[str, str]
    delimiter: str
    is_short: bool = False
    """It ends before the last column that matters, so its cells may have slipped to the left."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, text: str) -> InputError:
        return InputError(f"{self.path}, row {self.line}: {text}")

    def with_cells(self, cells: Mapping[str, str]) -> Row:
        return replace(self, cells={**self.cells, **cells})

    def is_total(self, *columns: str) -> bool:
        return any(_TOTAL.fullmatch(self[column]) for column in columns)

    def number(self, column: str, unit: str = "") -> float | None:
        """None for an empty cell. `unit` is a pattern for what may follow the number."""
        if self[column].casefold() in _EMPTY:
            return None
        text = unicodedata.normalize("NFKC", self[column])
        text = re.sub(r"(?<=\d)[ '\u2019](?=\d{3})", "", re.sub(rf"(?i) ?({unit})$", "", text))
        if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text) and self.delimiter == ",":
            text = text.replace(",", "")
        elif re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text) and (self.delimiter, text[-4]) not in _DECIMALS:
            raise self.error(
                f"{column} is {text!r}, which could be thousands or decimals. Leave the mark out"
            )
        if not re.fullmatch(r"\+?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE][+-]?0?\d)?", text):
            raise self.error(f"{column} must be a number of 0 or more, not {self[column][:40]!r}")
        return float(text.replace(",", "."))


@dataclass(frozen=True)
class Sheet:
    title: str
    """Whatever stands above the header."""
    columns: Sequence[str]
    rows: Sequence[Row]
    units: Mapping[str, str]
    """What a column's title has in brackets, or the row under it says, in lower case."""
    unread: Sequence[str]
    """The titles of other columns that hold numbers."""


def _cleaned(cell: str) -> str:
    """Without stray spaces, and without the marks by which spreadsheets keep a cell as text."""
    cell = " ".join(cell.replace("\u200b", "").replace("\ufeff", "").split())
    cell = re.sub(r'^=?"(.*)"$', r"\1", cell)
    return (
        cell[1:] if cell.startswith("'") and (cell[1:].startswith(_FORMULA) or cell[1:2].isdigit()) else cell
    )


def _text(path: Path) -> str:
    from charset_normalizer import from_bytes

    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None
    found = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if found is None or path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path} is not a text file. Save it as CSV, in UTF-8")
    return str(found)


def _bare(title: str) -> str:
    return re.sub(rf"{_BRACKETS}|[\W_]", "", title.casefold())


def _stacked(upper: Sequence[str], lower: Sequence[str], column_of: ColumnOf) -> list[str]:
    """One header from two rows, such as `Northbound` merged over `Left`, `Thru` and `Right`."""
    header, over = [], ""
    for above, own in zip_longest(upper, lower, fillvalue=""):
        over = above or over
        header.append(f"{over} {own}" if own and column_of(_bare(over + own)) else own or above)
    return header


def read_sheet(path: Path, column_of: ColumnOf, is_header: Callable[[set[str]], bool], example: str) -> Sheet:
    """The rows under the first header. `column_of` is given each title in lower case, letters alone."""
    text = _text(path)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        lines = enumerate(([*map(_cleaned, cells)] for cells in reader), 1)
        above: list[list[str]] = [[]]
        try:
            for line, cells in islice(lines, _TITLE_ROWS):
                for header in cells, _stacked(above[-1], cells, column_of):
                    columns = [column_of(_bare(title)) for title in header]
                    if not is_header({*filter(None, columns)}):
                        continue
                    at = Row(path, line, {}, delimiter)
                    heads = [cells] if header is cells else [above.pop(), cells]
                    _check_header(at, cells, columns, len(heads) > 1)
                    body = [(number, each) for number, each in lines if any(each) and each not in heads]
                    return _sheet(at, " ".join(chain(*above)), header, columns, body)
                above.append(cells)
        except csv.Error as error:
            raise InputError(f"{path}, row {reader.line_num}: {error}") from None
    raise InputError(f"{path} has no header like {example}")


def _check_header(at: Row, cells: Sequence[str], columns: Sequence[str | None], is_stacked: bool) -> None:
    named = [*filter(None, columns)]
    if twice := [name for name in named if named.count(name) > 1]:
        raise at.error(f"two columns give the {twice[0]}. Keep one")
    read = {cell for cell, name in zip(cells, columns, strict=False) if cell and name and is_stacked}
    if lost := [cell for cell, name in zip(cells, columns, strict=False) if cell in read and not name]:
        raise at.error(f"a column {lost[0]!r} has no known title above it. Put each over its first column")


def _sheet(at: Row, title: str, header: Sequence[str], columns: Sequence[str | None], body: _Lines) -> Sheet:
    titles = {name: cell for name, cell in zip(columns, header, strict=True) if name}
    units = {name: " ".join(re.findall(f"{_BRACKETS}|%", cell)) for name, cell in titles.items()}
    kept, numeric = [], set()
    for line, cells in body:
        own = {name: cell for name, cell in zip(columns, cells, strict=False) if name}
        row = replace(at, line=line, cells=own)
        if not any(cells[1:]) or (cells[0].startswith("#") and len(cells) < len(header)):  # A remark.
            if len(re.split("[,;|]", cells[0])) >= len(titles) and cells[0][0] != "#":
                raise row.error(
                    f"it is all one cell. Part its cells with {at.delimiter!r}, as the header does"
                )
        elif any(cells[len(header) :]):
            raise row.error(f"it has more cells than the header. Quote a cell that holds {at.delimiter!r}")
        elif all(map(_UNIT.fullmatch, own.values())):
            units |= {name: cell for name, cell in own.items() if cell.strip("-")}
        else:
            kept.append((row, len(cells)))
            numeric |= {
                n for n, cell in enumerate(cells) if cell and not columns[n] and _NUMBER.fullmatch(cell)
            }
    width = 1 + max(n for n, name in enumerate(columns) if name or n in numeric)
    return Sheet(
        title,
        list(titles),
        [replace(row, is_short=True) if length < width else row for row, length in kept],
        {name: unit.casefold().strip("()[] -") for name, unit in units.items()},
        [
            header[n] or f"column {n + 1}"
            for n in sorted(numeric)
            if (header[n] or n) and not _ASIDE.fullmatch(_bare(header[n]))
        ],
    )


def spreadsheet_safe(cell: object) -> object:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA):
        return f"'{cell}"
    return round(cell, 9) if isinstance(cell, float) else cell


def write_csv(
    path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]], encoding: str = "utf-8"
) -> None:
    """Excel shows accents only in `utf-8-sig`."""
    with replacing(path) as draft, draft.open("w", newline="", encoding=encoding) as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([spreadsheet_safe(row[name]) for name in columns] for row in rows)


def write_beside_edits(path: Path, write: Callable[[Path], None]) -> Path:
    """A sheet of that name may have been filled in since, so one that differs gets a number instead."""
    with tempfile.TemporaryDirectory() as folder:
        write(draft := Path(folder) / path.name)
        content = draft.read_bytes()
    names = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    free = next(each for each in names if not each.exists() or each.read_bytes() == content)
    if not free.exists():
        free.write_bytes(content)
    return free
