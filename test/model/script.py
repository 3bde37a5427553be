"""Spell steps in SQL. What the driver runs is what a failure prints."""

import json
from datetime import datetime
from decimal import Decimal
from functools import singledispatch

from steps import (
    EXCLUDED, LOAD_TS, OPERATION, RECORD_SOURCE, SEQUENCE, Effectivity, Hub,
    Link, Load, Mapping, RecordTracking, Reference, Satellite, Setting, Source,
    StatusTracking)

PROLOGUE = "CREATE EXTENSION datavault;"


def literal(value):
    if value is None:
        return "NULL"
    if isinstance(value, (bool, int, Decimal)):
        return str(value).lower()
    if isinstance(value, tuple):
        value = "{" + ",".join(value) + "}"
    if isinstance(value, datetime):
        value = f"{value:%F %H:%M}Z"
    return "'" + value.replace("'", "''") + "'"


def call(routine, *arguments, **options):
    """Spell a call of dv.<routine>, without the options that are not set."""
    spelled = [literal(argument) for argument in arguments]
    spelled += [f"{name} => {literal(value)}"
                for name, value in options.items() if value]
    return f"dv.{routine}({', '.join(spelled)})"


def select(routine, *arguments, **options):
    return f"SELECT {call(routine, *arguments, **options)};"


def staged_value(value, column_type):
    """Return a value as its staging column takes it."""
    if value is None:
        return None
    if column_type == "pg_lsn":
        return f"0/{value:X}"
    if column_type in ("date", "timestamp"):
        return f"{value:%F}"
    if column_type == "timestamptz":
        return f"{value:%FT%T}Z"
    return value


@singledispatch
def statements(step):
    """Return the statements of a step. Only the last of them may fail."""
    raise NotImplementedError(step)


@statements.register
def set_setting(setting: Setting):
    return [f"SET {setting.name} = {literal(setting.value)};"]


@statements.register
def create_source(source: Source):
    def optional(column):
        return column if source.has(column) else None

    columns = ", ".join(map(" ".join, source.columns))
    return [
        f"CREATE TABLE stage_{source.name} ({columns});",
        select("create_source", source.name, f"stage_{source.name}",
               source.key, source.delivery,
               load_ts_column=optional(LOAD_TS),
               sequence_column=optional(SEQUENCE),
               operation_column=optional(OPERATION),
               on_error=source.on_error,
               record_source=source.record_source,
               exclude=(EXCLUDED,) if source.has(EXCLUDED) else None,
               scope=source.scope,
               record_source_column=optional(RECORD_SOURCE),
               unchanged_marker=source.marker)]


@statements.register
def create_hub(hub: Hub):
    return [select("create_hub", hub.name, hub.keys, hub.case_sensitive)]


@statements.register
def create_link(link: Link):
    stems = tuple(hub.stem for hub in link.hubs)
    return [select("create_link", link.name,
                   tuple(hub.name for hub in link.hubs),
                   roles=None if link.roles == stems else link.roles,
                   dependent_keys=link.dependent_keys)]


@statements.register
def create_mapping(mapping: Mapping):
    by_name = mapping.columns == mapping.target.keys
    return [select("map", mapping.source.name, mapping.target.name,
                   columns=None if by_name else mapping.columns)]


def create_on_mapping(routine, satellite, **options):
    mapping = satellite.mapping
    return [select(routine, satellite.name, mapping.target.name,
                   mapping.source.name, columns=mapping.columns, **options)]


@statements.register
def create_satellite(satellite: Satellite):
    return create_on_mapping("create_satellite", satellite,
                             payload=satellite.payload,
                             multi_active=satellite.multi_active,
                             immutable=satellite.immutable)


@statements.register
def create_effectivity(satellite: Effectivity):
    return create_on_mapping("create_effectivity_satellite", satellite,
                             driving_key=satellite.driving_key)


@statements.register
def create_status_tracking(satellite: StatusTracking):
    return create_on_mapping("create_tracking_satellite", satellite)


@statements.register
def create_record_tracking(satellite: RecordTracking):
    return create_on_mapping("create_tracking_satellite", satellite,
                             kind="record")


@statements.register
def create_reference(reference: Reference):
    return [select("create_reference", reference.name, reference.source.name,
                   key=reference.key, payload=reference.payload)]


@statements.register
def run_load(load: Load):
    source = load.source
    rows = [{name: staged_value(row.get(name), column_type)
             for name, column_type in source.columns} for row in load.rows]
    if load.ingest:
        return [select("ingest", source.name, events(rows),
                       load_ts=load.load_ts)]

    script = [f"DELETE FROM stage_{source.name};"]
    if rows:
        values = ",".join(f"\n  ({', '.join(map(literal, row.values()))})"
                          for row in rows)
        script.append(f"INSERT INTO stage_{source.name} VALUES{values};")
    spelled = call("load", source.name, load_ts=load.load_ts, force=load.force)
    return script + [f"CALL {spelled};"]


def events(rows):
    """Spell rows as JSON. Every other one leaves out its NULL fields."""
    spelled = [json.dumps({name: value for name, value in row.items()
                           if value is not None or number % 2}, default=float)
               for number, row in enumerate(rows)]
    if len(spelled) == 1:
        return spelled[0]
    return "[" + ",".join(f"\n  {event}" for event in spelled) + "]"
