"""The steps that a scenario is made of: plain descriptions, with no logic.

The generator makes them, the script spells them in SQL and the oracle says
what they lead to. A step's `needs` are the steps that must come before it.
"""

from dataclasses import dataclass
from datetime import datetime

# Staging columns that are not data, and the one that gives the record source.
LOAD_TS = "sent_at"
SEQUENCE = "seq"
OPERATION = "op"
EXCLUDED = "noise"
RECORD_SOURCE = "origin"


@dataclass(frozen=True)
class Setting:
    name: str
    value: str

    needs = ()


@dataclass(frozen=True)
class Source:
    name: str
    columns: tuple  # (name, type) of each staging column
    key: tuple
    delivery: str
    on_error: str
    record_source: str
    scope: tuple = ()
    marker: str | None = None

    needs = ()
    derived = False

    def has(self, column):
        return column in dict(self.columns)

    @property
    def data_columns(self):
        return tuple(name for name, _ in self.columns
                     if name not in (LOAD_TS, SEQUENCE, OPERATION, EXCLUDED))


@dataclass(frozen=True)
class Hub:
    stem: str
    keys: tuple
    case_sensitive: bool = True

    needs = ()

    @property
    def name(self):
        return f"hub_{self.stem}"


@dataclass(frozen=True)
class Link:
    stem: str
    hubs: tuple
    roles: tuple
    dependent_keys: tuple = ()

    @property
    def name(self):
        return f"link_{self.stem}"

    @property
    def keys(self):
        return sum((hub.keys for hub in self.hubs), ()) + self.dependent_keys

    @property
    def needs(self):
        return self.hubs


@dataclass(frozen=True)
class Mapping:
    source: Source
    target: Hub | Link
    columns: tuple

    @property
    def needs(self):
        return self.source, self.target


@dataclass(frozen=True)
class OnMapping:
    """A satellite of any kind. Creating it adds its mapping."""

    name: str
    mapping: Mapping

    @property
    def source(self):
        return self.mapping.source

    @property
    def needs(self):
        return self.mapping.needs


@dataclass(frozen=True)
class Satellite(OnMapping):
    payload: tuple | None = None
    multi_active: bool = False
    immutable: bool = False


@dataclass(frozen=True)
class Effectivity(OnMapping):
    driving_key: tuple = ()


@dataclass(frozen=True)
class StatusTracking(OnMapping):
    pass


@dataclass(frozen=True)
class RecordTracking(OnMapping):
    pass


@dataclass(frozen=True)
class Reference:
    name: str
    source: Source
    key: tuple | None = None
    payload: tuple | None = None

    @property
    def needs(self):
        return (self.source,)


@dataclass(frozen=True)
class Load:
    source: Source
    rows: tuple  # a dict for each staged row; a missing column is NULL
    load_ts: datetime | None = None
    force: bool = False
    ingest: bool = False

    @property
    def needs(self):
        return (self.source,)
