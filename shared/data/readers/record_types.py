"""Finds the field that tells the types of a mixed list of records apart."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from typing import Any

_SAMPLE_RECORDS = 2000
_MAX_TYPES = 64
_DENSE = 0.65
_WORTHWHILE_GAIN = 1.5

Record = dict[str, Any]


@dataclass(frozen=True)
class RecordType:
    key: str
    envelope: str | None
    """The key under which each record proper sits, if it is wrapped."""

    def inner(self, record: Record) -> Record:
        found = record if self.envelope is None else record.get(self.envelope)
        return found if type(found) is dict else {}

    def unwrap(self, record: Record) -> Record:
        if self.envelope is None:
            return record
        inner = self.inner(record)
        outer = {key: value for key, value in record.items() if key != self.envelope}
        return inner | {f"(outer) {key}" if key in inner else key: value for key, value in outer.items()}


def find_record_type(records: list[Record]) -> RecordType | None:
    """The text field, in every record, that best predicts which other fields a record has."""
    sample = records[:: len(records) // _SAMPLE_RECORDS + 1]
    shapes = [_shape(record) for record in sample]
    together = _density([shapes])
    if together >= _DENSE:
        return None
    candidates = [RecordType(key, None) for key, value in records[0].items() if type(value) is str]
    for envelope, inner in records[0].items():
        if type(inner) is dict:
            candidates += [RecordType(key, envelope) for key, value in inner.items() if type(value) is str]
    best, best_density = None, together * _WORTHWHILE_GAIN
    for candidate in candidates:
        names = [candidate.inner(record).get(candidate.key) for record in records]
        if not all(type(name) is str and name[:1].isalpha() and len(name) < 60 for name in names):
            continue
        if len(set(names)) > _MAX_TYPES or len(set(names)) == len(records) or any(" " in str(name) for name in names):
            continue
        groups = defaultdict(list)
        for record, shape in zip(sample, shapes, strict=True):
            groups[candidate.inner(record)[candidate.key]].append(shape)
        # A field with more values always fits a little better, so it must fit clearly better.
        if (density := _density(list(groups.values())) * 0.995 ** len(groups)) > best_density:
            best, best_density = candidate, density
    return best


def _shape(record: Record) -> list[str]:
    below = (f"{key}.{inner}" for key, value in record.items() if type(value) is dict for inner in value)
    return [*(key for key, value in record.items() if type(value) is not dict), *below]


def _density(groups: list[list[list[str]]]) -> float:
    """The share of cells that would be filled, were each group a table."""
    cells = sum(len(group) * len(set(chain.from_iterable(group))) for group in groups)
    return sum(len(shape) for group in groups for shape in group) / cells if cells else 1.0
