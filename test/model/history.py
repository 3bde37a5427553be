"""The oracle's first law: the staging history of a set of deliveries.

Nothing here is incremental. A History holds the accepted rows, in no order,
and works out the whole timeline from them.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from steps import LOAD_TS, OPERATION, RECORD_SOURCE, SEQUENCE, Source

STATE_OPERATIONS = set("i u c r insert update create read 2 4".split())
DELETE_OPERATIONS = {"d", "delete", "1"}
SKIPPED_OPERATIONS = {"0", "3"}

# What a change says, when it is not a tuple of data.
DELETED = "deleted"
QUARANTINED = "quarantined"


class Refused(Exception):
    """The load must raise an error and change nothing."""


class Position(NamedTuple):
    time: datetime
    sequence: int


@dataclass(frozen=True)
class LiveRow:
    data: dict
    record_source: str
    delivered: Position
    changed: Position

    def values(self, columns):
        return tuple(self.data[column] for column in columns)


@dataclass(frozen=True)
class History:
    source: Source
    # {(position, key): data, DELETED or, in a snapshot, QUARANTINED}
    changes: dict = field(default_factory=dict)
    # {(position, scope)}
    snapshots: frozenset = frozenset()

    def after(self, load):
        """Return the history after a load, and whether it had bad rows."""
        changes, bad = self.read(load)
        snapshots = set()
        if self.source.delivery == "snapshot":
            snapshots = self.accept_snapshots(load, changes)
        else:
            for place, change in list(changes.items()):
                loaded = self.changes.get(place, change)
                if change == QUARANTINED or change != loaded:
                    bad = True
                    del changes[place]
        if bad and self.source.on_error == "fail":
            raise Refused("it has bad rows")
        return History(self.source, self.changes | changes,
                       self.snapshots | snapshots), bad

    def read(self, load):
        """Return the changes of a load, and whether any row is bad."""
        source = self.source
        said = defaultdict(set)
        bad = False
        for row in load.rows:
            operation = row.get(OPERATION, "u").lower()
            if (all(value in (None, "") for value in row.values())
                    or operation in SKIPPED_OPERATIONS):
                continue
            key = tuple(row.get(column) for column in source.key)
            position = Position(
                row.get(LOAD_TS) if source.has(LOAD_TS) else load.load_ts,
                row.get(SEQUENCE) if source.has(SEQUENCE) else 0)
            if None in position or all(part is None for part in key):
                bad = True
            elif operation in DELETE_OPERATIONS:
                said[position, key].add(DELETED)
            elif operation in STATE_OPERATIONS:
                said[position, key].add(
                    tuple(row.get(column) for column in source.data_columns))
            else:
                said[position, key].add(QUARANTINED)
        changes = {place: claims.pop() if len(claims) == 1 else QUARANTINED
                   for place, claims in said.items()}
        return changes, bad or QUARANTINED in changes.values()

    def accept_snapshots(self, load, changes):
        """Return the snapshots that a load's changes amount to."""
        if not changes and load.load_ts and not self.source.scope:
            position = Position(load.load_ts, 0)
            before = [rows for at, rows in self.timeline if at < position]
            if not (before and before[-1]):
                return set()
            if not load.force and (position, ()) not in self.snapshots:
                raise Refused("the snapshot is empty while keys are live")
            snapshots = {(position, ())}
        else:
            snapshots = {(position, self.scope(key))
                         for position, key in changes}
        for snapshot in snapshots & self.snapshots:
            if (self.part(changes, snapshot)
                    != self.part(self.changes, snapshot)):
                raise Refused("another snapshot is loaded for its time")
        return snapshots

    def scope(self, key):
        return tuple(key[self.source.key.index(column)]
                     for column in self.source.scope)

    def part(self, changes, snapshot):
        return {key: change for (position, key), change in changes.items()
                if (position, self.scope(key)) == snapshot}

    @cached_property
    def timeline(self):
        """[(position, the rows live after it)], for every position."""
        keys = {key for _, key in self.changes}
        positions = {at for at, _ in (*self.changes, *self.snapshots)}
        live = {}
        timeline = []
        for position in sorted(positions):
            for key in keys:
                change = self.changes.get((position, key))
                if (change is None
                        and (position, self.scope(key)) in self.snapshots):
                    change = DELETED
                if change == DELETED:
                    live.pop(key, None)
                elif change not in (None, QUARANTINED):
                    live[key] = self.live_row(position, change, live.get(key))
            timeline.append((position, list(live.values())))
        return timeline

    def live_row(self, position, values, before):
        source = self.source
        data = dict(zip(source.data_columns, values))
        for column, value in data.items():
            if source.marker is not None and value == source.marker:
                data[column] = before.data[column] if before else None
        unchanged = before and before.data == data
        return LiveRow(data, data.get(RECORD_SOURCE) or source.record_source,
                       delivered=position,
                       changed=before.changed if unchanged else position)

    def delivered_rows(self):
        """Return every row that a delivery carried, deletes aside."""
        return [row for position, rows in self.timeline for row in rows
                if row.delivered == position]
