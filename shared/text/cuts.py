"""Takes sentences or cells out of a line, and shows where."""

from collections.abc import Callable

from shared.text.clauses import GAP, without_clauses
from shared.types.evidence import Line, Reading


def without(line: Line, unwanted: Callable[[str], bool]) -> Line | None:
    """`unwanted` is asked of each clause of `line.plain`. None if nothing is left."""
    if line.text:
        text = without_clauses(line.text, unwanted)
        return line if text == line.text else line.model_copy(update={"text": text}) if text else None
    readings = tuple(_without(reading, unwanted) for reading in line.readings)
    if readings == line.readings:
        return line
    return line.model_copy(update={"readings": readings}) if any(one.value != GAP for one in readings) else None


def _without(reading: Reading, unwanted: Callable[[str], bool]) -> Reading:
    kept = without_clauses(reading.clause, unwanted)
    if kept == reading.clause:
        return reading
    value = (kept or GAP).removeprefix(f"{reading.column}: ").rstrip().removesuffix(";")
    return reading.model_copy(update={"value": value, "typed": None, "unit": None})
