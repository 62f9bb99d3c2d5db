"""Finds the rows of a drawn map, where a space may be an empty cell, indentation or a stray."""

from itertools import takewhile

from voxgym.worlds.limits import check_size

_WALL = "#"
_INDENT_STEP = 4


def map_rows(text: str) -> list[str]:
    """Returns rows of equal length, top row first, or refuses a text that could mean two maps."""
    text = text.removeprefix("\ufeff")
    lines = text.splitlines()
    drawn = [line for line in lines if line.strip()]
    if not drawn:
        raise ValueError("the map is empty; it needs at least an agent")
    shared = takewhile(
        lambda column: len(set(column)) == 1 and column[0].isspace(), zip(*drawn, strict=False)
    )
    margin = "".join(column[0] for column in shared)
    # In source code, a map follows the line of its opening quotes or precedes that of its closing ones.
    is_quoted, closing = not lines[0], None
    if not lines[-1].strip() and text.endswith((" ", "\t")) and (is_quoted or len(lines[-1]) <= len(margin)):
        is_quoted, closing = True, lines.pop()
    skipped = len(margin) if _is_indentation(margin, drawn, is_quoted, closing) else 0
    lines = [line[skipped:].rstrip("\t") for line in lines]
    return _rectangle(lines)


def _is_indentation(margin: str, drawn: list[str], is_quoted: bool, closing: str | None) -> bool:
    """Whether the blanks that start every row lie outside the map."""
    is_usual = len(margin) % _INDENT_STEP == 0 or margin == closing
    if not margin or "\t" in margin or is_usual == is_quoted:
        return is_usual or "\t" in margin
    if all(line[len(margin)] == _WALL for line in drawn):
        return True  # Nothing could reach them.
    raise _blank_column("left", "indentation")


def _blank_column(side: str, other_meaning: str) -> ValueError:
    return ValueError(
        f"the {side} column of the map is all spaces, which could be {other_meaning} or empty cells; "
        "remove them, or write '.' for an empty cell"
    )


def _rectangle(lines: list[str]) -> list[str]:
    drawn = [line for line in lines if line.strip()]
    width, longest = max(len(line.rstrip()) for line in drawn), max(map(len, drawn))
    is_walled = all(line[width - 1 : width] == _WALL for line in drawn)
    if longest > width and all(len(line) == longest for line in drawn) and not is_walled:
        raise _blank_column("right", "stray spaces")
    # An outer line of spaces is a row if it is as long as one.
    kept = [at for at, line in enumerate(lines) if line.strip() or len(line) in (width, longest)]
    rows = [line[:width] for line in lines[kept[0] : kept[-1] + 1]]
    check_size(width, len(rows))
    for row, line in enumerate(rows):
        if len(line) != len(rows[0]):
            raise ValueError(
                f"row {row} of the map has {len(line)} characters and row 0 has {len(rows[0])}; "
                "rows must be equally long, with '.' for an empty cell at the end"
            )
    return rows
