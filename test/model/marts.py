"""Dimensions and facts: their steps, statements, dice and oracle.

The oracle looks at each day by itself. A dimension's row begins where the
versions that it is made of are not those of the day before.
"""

from dataclasses import dataclass
from typing import NamedTuple

from generator import DAYS, Dice, scatter
from oracle import (
    END_OF_TIME, HashKey, Oracle, Reading, hash_column, split_by_hub)
from script import call, select, statements
from snapshots import GHOST_TIME
from steps import (
    Effectivity, Hub, Link, Load, Mapping, OnMapping, Reference, Satellite)


@dataclass(frozen=True)
class Dimension:
    name: str
    hub: Hub
    satellites: tuple
    history: bool
    complete: bool
    materialized: bool
    same_as: Effectivity | None = None
    codes: Reference | None = None  # looked up by "line"
    hop: tuple = ()  # an effectivity satellite, and a satellite at its far end

    @property
    def needs(self):
        return tuple(filter(None, (self.hub, *self.satellites, self.same_as,
                                   self.codes, *self.hop)))


@dataclass(frozen=True)
class Fact:
    """Of a link, with the dimension of its first role, and one a hop on."""

    name: str
    satellite: Satellite
    near: Dimension
    via: Effectivity
    far: Dimension
    dated: bool  # by its satellite's row; else by the link's

    @property
    def materialized(self):
        return self.near.materialized

    @property
    def needs(self):
        return self.satellite, self.near, self.via, self.far


@dataclass(frozen=True)
class MartRefresh:
    mart: Dimension | Fact

    @property
    def needs(self):
        return (self.mart,)


def names(*steps):
    return tuple(step.name for step in steps)


@statements.register
def create_dimension(dimension: Dimension):
    name = dimension.name
    script = [select("create_dimension", name, dimension.hub.name,
                     names(*dimension.satellites), dimension.history,
                     dimension.materialized, dimension.complete,
                     same_as=dimension.same_as and dimension.same_as.name)]
    if dimension.codes:
        script.append(select("add_attributes", name, names(dimension.codes),
                             prefix="code_"))
    if dimension.hop:
        via, satellite = dimension.hop
        script.append(select("add_attributes", name, names(satellite),
                             via=names(via), prefix="far_"))
    return script


@statements.register
def create_fact(fact: Fact):
    link = fact.satellite.mapping.target
    return [
        select("create_fact", fact.name, link.name, names(fact.satellite),
               ("amount",), (), "dv_load_ts" if fact.dated else None,
               fact.materialized),
        select("add_dimension", fact.name, fact.near.name, "near",
               roles=link.roles[:1]),
        select("add_dimension", fact.name, fact.far.name, "far",
               via=names(fact.via), roles=link.roles[:1])]


@statements.register
def refresh_mart(step: MartRefresh):
    return [f"CALL {call('refresh', step.mart.name)};"]


def add_marts(seed, steps):
    """Put marts on one of a scenario's links, with refreshes between loads."""
    dice = Dice(f"marts {seed}")
    mappings = [step.mapping if isinstance(step, OnMapping) else step
                for step in steps if isinstance(step, (Mapping, OnMapping))]
    links = [mapping for mapping in mappings
             if isinstance(mapping.target, Link)]
    if not links:
        return steps

    # Scattered, a mart comes after most loads, and so is seldom refreshed.
    early = dice.chance(0.75)
    for mart in make_marts(dice, dice.choice(links), mappings):
        if early:
            put_early(steps, mart)
        scatter(dice, steps, mart)
        for place in range(len(steps), steps.index(mart), -1):
            if (mart.materialized and isinstance(steps[place - 1], Load)
                    and dice.chance(0.35)):
                steps.insert(place, MartRefresh(mart))
    return steps


def put_early(steps, step):
    """Put a step, and what it needs, as early as the other steps allow."""
    if step not in steps:
        for need in step.needs:
            put_early(steps, need)
        steps.insert(max(map(steps.index, step.needs)) + 1, step)


def make_marts(dice, mapping, mappings):
    link = mapping.target
    near, far = (Mapping(mapping.source, hub, columns) for hub, columns in
                 zip(link.hubs, split_by_hub(link, mapping.columns)[0]))
    other = dice.choice([near] + [other for other in mappings
                                  if other.target == near.target])
    first = Satellite("near_one", near, ("colour", "line"))
    second = Satellite("near_two", other, ("amount",))
    beyond = Satellite("far_one", far, ("colour",))
    via = Effectivity("hop", mapping, link.roles[:1])
    codes = Reference("codes", mapping.source, ("line",), ("amount",))

    def near_dimension(name, complete, materialized):
        is_same_as = near.target == far.target and dice.chance(0.6)
        return Dimension(
            name, near.target, (first, second)[:dice.choice([1, 2])],
            dice.chance(0.7), complete, materialized,
            same_as=via if is_same_as else None,
            codes=codes if dice.chance(0.4) else None,
            hop=(via, beyond) if dice.chance(0.5) else ())

    stored = dice.chance(0.7)
    fact = Fact("fact", Satellite("amounts", mapping, ("amount",)),
                near_dimension("dim_near", True, stored), via,
                Dimension("dim_far", far.target, (beyond,), dice.chance(0.8),
                          True, stored), dice.chance(0.6))
    return [near_dimension("dim_alone", dice.chance(0.2), dice.chance(0.6)),
            fact.near, fact.far, fact]


def vault_behind(oracle, mart):
    """Return the oracle as it was when the mart's star was last refreshed."""
    if not mart.materialized:
        return oracle
    star = {mart}
    for step, then in oracle.moments:
        if isinstance(step, Fact) and mart in (step, step.near, step.far):
            star = {step, step.near, step.far}
        if (step.mart if isinstance(step, MartRefresh) else step) in star:
            found = then
    return found


class Day(NamedTuple):
    versions: list  # that the values come from
    live: bool
    values: dict


class Vault:
    """Answers what one key was on one day."""

    def __init__(self, oracle, mart):
        self.oracle = vault_behind(oracle, mart)
        self.lines = {}

    def line(self, table, key):
        if table not in self.lines:
            self.lines[table] = self.oracle.versions(table)
        return self.lines[table].get(key, [])

    def state(self, table, key, time, seen):
        """Return the payload, if it is live; note its version as seen."""
        before = [version for version in self.line(table, key)
                  if version.start.time <= time]
        seen += [(table.name, key, version.start) for version in before[-1:]]
        return next(iter(before[-1].state), None) if before else None

    def far_key(self, via, key, time, seen):
        link_key = self.state(via, key, time, seen)
        return link_key and split_by_hub(via.mapping.target, link_key)[0][1]

    def master(self, same_as, key, time, seen):
        chain = [key]
        while True:
            master = self.far_key(same_as, chain[-1], time, seen)
            if not master or not any(master) or master == chain[-1]:
                return chain[-1]
            if master in chain:
                return key
            chain.append(master)

    def day(self, dimension, key, time):
        hub, seen, values, live = dimension.hub, [], {}, False
        if dimension.same_as:
            key = self.master(dimension.same_as, key, time, seen)
            values[f"master_{hub.stem}_hk"] = HashKey(key)
            values |= prefixed("master_", hub.keys, key)
        for satellite in dimension.satellites:
            payload = self.state(satellite, key, time, seen)
            live = live or payload is not None
            values |= prefixed("", satellite.payload, payload)
        if dimension.codes:
            values |= prefixed("code_", ["amount"], self.state(
                dimension.codes, (values["line"],), time, seen))
        if dimension.hop:
            via, satellite = dimension.hop
            far = self.far_key(via, key, time, seen)
            values |= prefixed("far_", satellite.mapping.target.keys, far)
            values |= prefixed("far_", satellite.payload,
                               self.state(satellite, far, time, seen))
        return Day(seen, live, values)

    def stretches(self, dimension, key):
        """Return [from, to, is deleted, values] of each of a key's rows."""
        rows, before = [], self.day(dimension, key, GHOST_TIME)
        for time in DAYS:
            day = self.day(dimension, key, time)
            if (day.versions != before.versions
                    and (day.live or before.live)):
                if rows and rows[-1][1] == END_OF_TIME:
                    rows[-1][1] = time
                if day.live or dimension.complete:
                    rows.append([time, END_OF_TIME, not day.live,
                                 (day if day.live else before).values])
            before = day
        if dimension.complete:
            rows = rows or [[None, END_OF_TIME, False,
                             dict.fromkeys(before.values)]]
            rows[0][0] = GHOST_TIME
        return rows

    def member(self, role, dimension, key, time):
        """Return the columns that identify the row which a fact refers to."""
        columns = {f"{role}_hk": HashKey(key)}
        if dimension.history:
            columns[f"{role}_from"] = GHOST_TIME if not any(key) else max(
                row[0] for row in self.stretches(dimension, key)
                if row[0] <= time)
        return columns

    def related(self, via, key, time):
        """Return the last relationship up to a time, else the first."""
        held = [(version.start.time, *version.state)
                for version in self.line(via, key) if version.state]
        if not held:
            return (None,)
        time = max(time, held[0][0])
        link_key = [state for start, state in held if start <= time][-1]
        return split_by_hub(via.mapping.target, link_key)[0][1]


def prefixed(prefix, columns, values):
    return {prefix + column: value for column, value in
            zip(columns, values or [None] * len(columns))}


@Oracle.read.register
def read_dimension(oracle, dimension: Dimension):
    vault, hub, rows = Vault(oracle, dimension), dimension.hub, []
    for key in vault.oracle.first_sightings(hub):
        for start, end, deleted, values in vault.stretches(dimension, key):
            row = hash_column(hub, key) | dict(zip(hub.keys, key)) | values
            if dimension.complete:
                row["dv_deleted"] = deleted
            if dimension.history:
                row |= {"dv_valid_from": start, "dv_valid_to": end,
                        "dv_is_current": end == END_OF_TIME}
            if dimension.history or end == END_OF_TIME:
                rows.append(row)

    # Only rows with the right key are read, less that key.
    key = f"{hub.stem}_hk"
    if dimension.history:
        key = f"dv.hash_key({key}, dv_valid_from)"
    return [Reading(
        dimension.name,
        f"(SELECT {', '.join(rows[0]) if rows else '1'} FROM {dimension.name}"
        f" WHERE {dimension.name[4:]}_key = {key}"
        f" AND {hub.stem}_hk <> dv.hash_key(NULL::text)) d", rows)]


@Oracle.read.register
def read_fact(oracle, fact: Fact):
    vault, link = Vault(oracle, fact), fact.satellite.mapping.target

    def rows(instant):
        for key, sighting in vault.oracle.first_sightings(link).items():
            seen = []
            payload = vault.state(fact.satellite, key, instant, seen)
            if payload is None:
                continue
            time = seen[0][2].time if fact.dated else sighting["dv_load_ts"]
            near = split_by_hub(link, key)[0][0]
            far = vault.related(fact.via, near, time)
            yield (hash_column(link, key) | {"amount": payload[0]}
                   | vault.member("near", fact.near, near, time)
                   | vault.member("far", fact.far, far, time))

    def reading(relation, instant):
        columns, joins = f"f.{link.stem}_hk, f.amount", ""
        for role, dimension in ("near", fact.near), ("far", fact.far):
            columns += f", {role}.{dimension.hub.stem}_hk AS {role}_hk"
            if dimension.history:
                columns += f", {role}.dv_valid_from AS {role}_from"
            joins += f" JOIN {dimension.name} {role} USING ({role}_key)"
        return Reading(fact.name,
                       f"(SELECT {columns} FROM {relation} f{joins}) star",
                       list(rows(instant)))

    readings = [reading(fact.name, END_OF_TIME)]
    if not fact.materialized:
        readings += [reading(f"{fact.name}_as_of('{day:%F}Z')", day)
                     for day in DAYS[1::3]]
    return readings


@Oracle.read.register
def read_nothing(oracle, step: MartRefresh):
    return []
