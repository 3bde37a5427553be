"""The oracle's second law: every object as a function of the history.

To cover a new kind of object, give it a step, a statement in script.py and a
method here that returns its readings. A step that changes the set of
deliveries replaces a source's History, as a load does.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from enum import Enum
from functools import singledispatchmethod
from typing import NamedTuple

from history import History, Refused
from steps import (
    RECORD_SOURCE, SEQUENCE, Effectivity, Hub, Link, Load, Mapping, OnMapping,
    RecordTracking, Reference, Satellite, Setting, Source, StatusTracking)
from timelines import (
    every_payload, follow, is_new, least_record_source, one_payload)

END_OF_TIME = datetime(9999, 12, 31, tzinfo=timezone.utc)
HALF_DAY = timedelta(hours=12)
NO_GHOST = "dv_load_ts > '1900-01-01 00:00+00'"


@dataclass(frozen=True)
class HashKey:
    """Stands for the hash of these key parts; a missing part is None."""

    parts: tuple


class Reading(NamedTuple):
    """The rows, as dicts, of `SELECT * FROM relation`.

    They name all of its columns, except for dv_ columns left unchecked.
    """

    name: str
    relation: str
    rows: list


class Answer(Enum):
    YES = "yes"
    NO = "no"
    # A disagreement that was there before may or may not be reported again.
    EITHER = "either"


class Verdict(NamedTuple):
    """What a load does. If it is not refused, it leaves `history`."""

    refused: Answer
    quarantines: Answer
    history: History
    reason: str = ""


def key_part(value, case_sensitive=True):
    text = "" if value is None else str(value).strip(" \t\r\n")
    return (text if case_sensitive else text.upper()) or None


def split_by_hub(link, items):
    """Cut a link's columns or key parts into each hub's, and the rest."""
    pieces = []
    for hub in link.hubs:
        pieces.append(items[:len(hub.keys)])
        items = items[len(hub.keys):]
    return pieces, items


def business_key(target, values):
    if isinstance(target, Hub):
        return tuple(key_part(value, target.case_sensitive)
                     for value in values)
    pieces, dependent = split_by_hub(target, values)
    return (sum(map(business_key, target.hubs, pieces), ())
            + tuple(map(key_part, dependent)))


def unless_missing(key):
    return key if any(part is not None for part in key) else None


def parent_key(mapping, row):
    return unless_missing(
        business_key(mapping.target, row.values(mapping.columns)))


def hash_column(target, key):
    return {f"{target.stem}_hk": HashKey(key)}


def role_columns(link, key):
    pieces, _ = split_by_hub(link, key)
    return {f"{role}_hk": HashKey(piece)
            for role, piece in zip(link.roles, pieces)}


def driving_key(satellite, link_key):
    link = satellite.mapping.target
    pieces = dict(zip(link.roles, split_by_hub(link, link_key)[0]))
    return unless_missing(
        sum((pieces[role] for role in satellite.driving_key), ()))


def reference_key(reference):
    return reference.key or reference.source.key


def payload_columns(step):
    key = (reference_key(step) if isinstance(step, Reference)
           else step.mapping.columns)
    return step.payload or tuple(column for column in step.source.data_columns
                                 if column not in (*key, RECORD_SOURCE))


def timelines(step, history):
    """Return the versions of a satellite or a reference table."""
    source = step.source

    def parent(row):
        if isinstance(step, Reference):
            return unless_missing(row.values(reference_key(step)))
        return parent_key(step.mapping, row)

    def driver(row):
        return parent(row) and driving_key(step, parent(row))

    def payload(row):
        return row.values(payload_columns(step))

    def whole_row(row):
        return row.values(source.data_columns)

    match step:
        case Effectivity(driving_key=()):
            return follow(history, parent, every_payload(parent))
        case Effectivity():
            return follow(history, driver, one_payload(parent, source))
        case StatusTracking() | RecordTracking():
            return follow(history, parent, every_payload(whole_row))
        case Satellite(multi_active=True):
            return follow(history, parent, every_payload(payload))
        case _:
            return follow(history, parent, one_payload(payload, source))


def stamp(source, version):
    columns = {"dv_load_ts": version.start.time,
               "dv_record_source": version.record_source}
    if source.has(SEQUENCE):
        columns["dv_load_seq"] = version.start.sequence
    return columns


def readers(name, source, versions, show, instants):
    """Return the readings of _history, _current and _as_of.

    show(parent, payload) gives the columns of one member of a state.
    """
    history, current, as_of = [], [], []
    for parent, line in versions.items():
        ends = [version.start.time for version in line[1:]] + [END_OF_TIME]
        for version, end in zip(line, ends):
            start = version.start.time
            for payload in version.state:
                row = show(parent, payload) | stamp(source, version)
                history.append(row | {"dv_valid_from": start,
                                      "dv_valid_to": end,
                                      "dv_is_current": end == END_OF_TIME})
                if end == END_OF_TIME:
                    current.append(row)
                as_of += [row | {"instant": instant} for instant in instants
                          if start <= instant < end]
    times = ",".join(f"{instant:%F %H:%M}Z" for instant in instants)
    return [
        Reading(name, f"{name}_history", history),
        Reading(name, f"{name}_current", current),
        Reading(name, f"unnest('{{{times}}}'::timestamptz[]) AS instant, "
                      f"{name}_as_of(instant)", as_of)]


class Oracle:
    def __init__(self):
        self.histories = {}
        self.mappings = set()
        self.objects = []
        self.moments = []  # (step, the oracle just after it), loads aside

    @singledispatchmethod
    def create(self, step):
        """Take any step but a load."""
        if isinstance(step, Source):
            self.histories[step] = History(step)
        if isinstance(step, OnMapping):
            self.add_mapping(step.mapping)
        if isinstance(step, Mapping):
            self.add_mapping(step)
        elif not isinstance(step, Setting):
            self.objects.append(step)
        self.moments.append((step, self.copy()))

    def copy(self):
        other = Oracle()
        other.histories = dict(self.histories)
        other.mappings = set(self.mappings)
        other.objects = list(self.objects)
        return other

    def add_mapping(self, mapping):
        self.mappings.add(mapping)
        if isinstance(mapping.target, Link):
            pieces, _ = split_by_hub(mapping.target, mapping.columns)
            for hub, columns in zip(mapping.target.hubs, pieces):
                self.mappings.add(Mapping(mapping.source, hub, columns))

    def judge(self, load: Load):
        """Say what a load must do, without taking it."""
        before = self.histories[load.source]
        try:
            after, bad_rows = before.after(load)
        except Refused as refusal:
            return Verdict(Answer.YES, Answer.NO, before, str(refusal))

        disagrees = self.disagrees(before, after)
        if load.source.on_error == "fail":
            return Verdict(disagrees, Answer.NO, after, "live rows disagree")
        return Verdict(Answer.NO, Answer.YES if bad_rows else disagrees, after)

    def disagrees(self, before, after):
        answer = Answer.NO
        for step in self.objects:
            if getattr(step, "source", None) == after.source:
                old = timelines(step, before)
                for disagreement in timelines(step, after).disagreements:
                    if is_new(disagreement, old, before):
                        return Answer.YES
                    answer = Answer.EITHER
        return answer

    def accept(self, verdict):
        self.histories[verdict.history.source] = verdict.history

    def readings(self):
        """Return all that the vault must show now."""
        return [reading for step in self.objects
                for reading in self.read(step)]

    def instants(self, source):
        """Return each load time, and a time on either side of it."""
        times = {at.time for at, _ in self.histories[source].timeline}
        return sorted(times | {time + side for time in times
                               for side in (-HALF_DAY, HALF_DAY)})

    def versions(self, step):
        return timelines(step, self.histories[step.source]).versions

    def readers(self, step, versions, show):
        source = getattr(step, "source", step)
        return readers(step.name, source, versions, show,
                       self.instants(source))

    def first_sightings(self, target):
        """Return {business key: its load time and record source}."""
        rows = defaultdict(list)
        mappings = [each for each in self.mappings if each.target == target]
        raw = [each for each in mappings if not each.source.derived]
        for mapping in raw or mappings:
            for row in self.histories[mapping.source].delivered_rows():
                rows[parent_key(mapping, row)].append(row)
        rows.pop(None, None)
        sightings = {}
        for key, carriers in rows.items():
            time = min(row.delivered.time for row in carriers)
            sightings[key] = {
                "dv_load_ts": time,
                "dv_record_source": least_record_source(
                    row for row in carriers if row.delivered.time == time)}
        return sightings

    @singledispatchmethod
    def read(self, step):
        raise NotImplementedError(step)

    @read.register
    def read_source(self, source: Source):
        columns = source.data_columns
        psa = follow(self.histories[source],
                     lambda row: row.values(source.key),
                     every_payload(lambda row: row.values(columns)))
        return self.readers(source, psa.versions,
                            lambda _, data: dict(zip(columns, data)))

    @read.register
    def read_hub(self, hub: Hub):
        rows = [hash_column(hub, key) | dict(zip(hub.keys, key)) | sighting
                for key, sighting in self.first_sightings(hub).items()]
        return [Reading(hub.name, f"{hub.name} WHERE {NO_GHOST}", rows)]

    @read.register
    def read_link(self, link: Link):
        rows = [hash_column(link, key) | role_columns(link, key) | sighting
                | dict(zip(link.dependent_keys, split_by_hub(link, key)[1]))
                for key, sighting in self.first_sightings(link).items()]
        return [Reading(link.name, f"{link.name} WHERE {NO_GHOST}", rows)]

    @read.register
    def read_satellite(self, satellite: Satellite):
        def show(key, payload):
            return (hash_column(satellite.mapping.target, key)
                    | dict(zip(payload_columns(satellite), payload)))

        versions = self.versions(satellite)
        if not satellite.immutable:
            return self.readers(satellite, versions, show)

        originals = {key: line[:1] for key, line in versions.items()}
        no_payload = [(None,) * len(payload_columns(satellite))]
        changes = [show(key, payload) | stamp(satellite.source, version)
                   | {"dv_deleted": not version.state,
                      "dv_is_original": version is line[0]}
                   for key, line in versions.items() if len(line) > 1
                   for version in line
                   for payload in version.state or no_payload]
        return self.readers(satellite, originals, show) + [
            Reading(satellite.name, f"{satellite.name}_changes", changes)]

    @read.register
    def read_effectivity(self, satellite: Effectivity):
        link = satellite.mapping.target
        return self.readers(
            satellite, self.versions(satellite),
            lambda _, key: hash_column(link, key) | role_columns(link, key))

    @read.register
    def read_status(self, satellite: StatusTracking):
        def show(key, operation):
            return (hash_column(satellite.mapping.target, key)
                    | {"dv_operation": operation})

        rows = []
        live_versions = defaultdict(list)
        for key, line in self.versions(satellite).items():
            live = False
            for version in line:
                operation = "D" if not version.state else "U" if live else "I"
                live = bool(version.state)
                rows.append(show(key, operation)
                            | stamp(satellite.source, version))
                live_versions[key].append(
                    version._replace(state=[operation] if live else []))
        name = satellite.name
        return ([Reading(name, f"{name} WHERE {NO_GHOST}", rows)]
                + self.readers(satellite, live_versions, show))

    @read.register
    def read_records(self, satellite: RecordTracking):
        carriers = defaultdict(list)
        for row in self.histories[satellite.source].delivered_rows():
            if key := parent_key(satellite.mapping, row):
                carriers[key, row.delivered.time].append(row)
        rows = [hash_column(satellite.mapping.target, key)
                | {"dv_load_ts": time,
                   "dv_record_source": least_record_source(rows)}
                for (key, time), rows in carriers.items()]
        name = satellite.name
        return [Reading(name, f"{name} WHERE {NO_GHOST}", rows)]

    @read.register
    def read_reference(self, reference: Reference):
        columns = reference_key(reference) + payload_columns(reference)
        return self.readers(
            reference, self.versions(reference),
            lambda key, payload: dict(zip(columns, key + payload)))
