"""The oracle's versions: what each parent's live rows say, over time.

A rule takes the live rows of one parent and returns its state, which is a set
of payloads, and the rows that give that state.
"""

from collections import defaultdict
from typing import NamedTuple

from history import Position

DISAGREEMENT = None, ()


class Version(NamedTuple):
    start: Position
    state: frozenset  # empty: deleted
    record_source: str


class Timelines(NamedTuple):
    versions: dict  # {parent: [Version]}
    disagreements: set  # {(parent, position)}


def every_payload(payload_of):
    """The multi-active rule."""
    def rule(rows):
        return frozenset(map(payload_of, rows)), rows
    return rule


def one_payload(payload_of, source):
    """The standard rule."""
    def recency(row):
        return row.delivered, row.changed

    def rule(rows):
        if source.delivery != "snapshot":
            latest = max(map(recency, rows))
            rows = [row for row in rows if recency(row) == latest]
        state = frozenset(map(payload_of, rows))
        return (state, rows) if len(state) == 1 else DISAGREEMENT
    return rule


def least_record_source(rows):
    return min((row.record_source for row in rows), key=str.encode)


def follow(history, parent_of, rule):
    """Apply a rule to every parent at every position.

    parent_of gives None for a row that feeds nothing.
    """
    versions = defaultdict(list)
    disagreements = set()
    for position, live in history.timeline:
        families = {parent: [] for parent in versions}
        for row in live:
            families.setdefault(parent_of(row), []).append(row)
        families.pop(None, None)

        for parent, rows in families.items():
            state, givers = rule(rows) if rows else (frozenset(), ())
            earlier = versions[parent]
            if state is None:
                disagreements.add((parent, position))
            elif state != (earlier[-1].state if earlier else frozenset()):
                earlier.append(Version(
                    position, state,
                    least_record_source(givers) if givers
                    else history.source.record_source))
    return Timelines(dict(versions), disagreements)


def is_new(disagreement, before, history_before):
    """Did this parent's rows agree at this position before the load?"""
    parent, position = disagreement
    earlier = [at for at, _ in history_before.timeline if at <= position]
    return not earlier or (parent, earlier[-1]) not in before.disagreements
