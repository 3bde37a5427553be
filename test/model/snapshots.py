"""PIT tables and bridges: their steps, statements, dice and oracle.

Each shows the vault as it was at its last refresh, worked out afresh.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from generator import DAYS, Dice, scatter
from oracle import HashKey, Oracle, Reading, hash_column, split_by_hub
from script import call, select, statements
from steps import (
    SEQUENCE, Effectivity, Hub, Link, Load, OnMapping, RecordTracking,
    Satellite)

GHOST_TIME = datetime(1900, 1, 1, tzinfo=timezone.utc)
ZERO_KEY = HashKey((None,))
HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class SnapshotTable:
    name: str
    parent: Hub | Link
    over: tuple  # the satellites, or the path
    hours: int  # between snapshots
    start: datetime | None
    time_zone: str

    @property
    def needs(self):
        return self.parent, *self.over


@dataclass(frozen=True)
class Pit(SnapshotTable):
    pass


@dataclass(frozen=True)
class Bridge(SnapshotTable):
    entries: tuple  # for each link, the index of the role that it enters by


@dataclass(frozen=True)
class OnTable:
    table: SnapshotTable

    @property
    def needs(self):
        return (self.table,)


@dataclass(frozen=True)
class Thinning(OnTable):
    tiers: tuple  # (every, keep) in hours; keep may be None


@dataclass(frozen=True)
class SnapshotRefresh(OnTable):
    until: datetime | None


def link_of(member):
    """Return a link itself, or a satellite's parent."""
    return member if isinstance(member, Link) else member.mapping.target


def interval(hours):
    return f"{hours // 24} days {hours % 24} hours"


def create_table(routine, table, **options):
    return [select(routine, table.name, table.parent.name,
                   tuple(member.name for member in table.over),
                   interval(table.hours), start=table.start,
                   time_zone=table.time_zone, **options)]


@statements.register
def create_pit(pit: Pit):
    return create_table("create_pit", pit)


@statements.register
def create_bridge(bridge: Bridge):
    return create_table("create_bridge", bridge, from_roles=tuple(
        link_of(member).roles[entry]
        for member, entry in zip(bridge.over, bridge.entries)))


@statements.register
def thin_snapshots(thinning: Thinning):
    lists = (tuple(interval(tier[side]) if tier[side] else "NULL"
                   for tier in thinning.tiers) for side in (0, 1))
    return [select("thin_snapshots", thinning.table.name, *lists)]


@statements.register
def refresh_snapshots(step: SnapshotRefresh):
    return [f"CALL {call('refresh', step.table.name, until=step.until)};"]


def add_snapshot_tables(seed, steps):
    """Put PIT tables, bridges and their refreshes among a scenario's steps."""
    dice = Dice(f"snapshots {seed}")
    satellites = [step for step in steps if isinstance(step, OnMapping)
                  and not isinstance(step, RecordTracking)]
    links = [step for step in steps if isinstance(step, (Link, Effectivity))]
    tables = []
    for number in range(2):
        if satellites:
            tables.append(make_pit(dice, f"pit_{number}", satellites))
        if links:
            tables.append(make_bridge(dice, f"bridge_{number}", links))
    for table in tables:
        scatter(dice, steps, table)
        if dice.chance(0.3):
            scatter(dice, steps, Thinning(table, dice.choice([
                ((table.hours, 48), (72, None)), ((48, 96),),
                ((24, 24), (48, 72), (168, None))])))
        for place in range(len(steps), steps.index(table), -1):
            if isinstance(steps[place - 1], Load) and dice.chance(0.5):
                until = dice.choice(DAYS) + dice.choice([0, 5, 72]) * HOUR
                steps.insert(place, SnapshotRefresh(
                    table, until if dice.chance(0.2) else None))
    return steps


def make_schedule(dice):
    start = DAYS[0] + dice.choice([-30, 7, 48]) * HOUR
    if dice.chance(0.3):
        return dice.choice([24, 48]), None, "Asia/Tokyo"
    return (dice.choice([12, 24, 24, 24, 36, 72]),
            start if dice.chance(0.3) else None, "UTC")


def make_pit(dice, name, satellites):
    parent = dice.choice(satellites).mapping.target
    over = dice.some([satellite for satellite in satellites
                      if satellite.mapping.target == parent], 3)
    return Pit(name, parent, tuple(over), *make_schedule(dice))


def make_bridge(dice, name, links):
    """Every link of the model has two roles, so a path can always turn."""
    hub = first_hub = dice.choice(link_of(dice.choice(links)).hubs)
    path = []
    for _ in range(dice.randint(1, 3)):
        member, entry = dice.choice([
            (member, entry) for member in links for entry in (0, 1)
            if link_of(member).hubs[entry] == hub])
        path.append((member, entry))
        hub = link_of(member).hubs[1 - entry]
    over, entries = zip(*path)
    return Bridge(name, first_hub, over, *make_schedule(dice), entries)


def last_refresh(oracle, table):
    """Return the oracle as it was then, `until`, and the thinning tiers."""
    tiers = ()
    for step, then in oracle.moments:
        if step == table:
            found = then, None, ()
        elif isinstance(step, Thinning) and step.table == table:
            tiers = step.tiers
        elif isinstance(step, SnapshotRefresh) and step.table == table:
            found = then, step.until, tiers
    return found


def latest_delivery(oracle, table):
    targets = {table.parent, *map(link_of, table.over)}
    return max(at.time for mapping in oracle.mappings
               if mapping.target in targets
               for at, _ in oracle.histories[mapping.source].timeline)


def snapshot_times(oracle, table, until, tiers):
    births = [sighting["dv_load_ts"]
              for sighting in oracle.first_sightings(table.parent).values()]
    if not births:
        return []

    # These zones have one offset, in 1900 and now.
    start = (table.start or datetime(1900, 1, 1, tzinfo=ZoneInfo(
        table.time_zone))).astimezone(timezone.utc)
    every = table.hours * HOUR

    def number(time):
        return max(0, -((start - time) // every))

    last = ((until - start) // every if until
            else number(latest_delivery(oracle, table)))
    times = [start + n * every for n in range(number(min(births)), last + 1)]

    def is_kept(time, hours, keep):
        return ((time - start) % (hours * HOUR) < every
                and (keep is None or times[-1] - time <= keep * HOUR))

    return [time for time in times if not tiers or time == times[-1]
            or any(is_kept(time, *tier) for tier in tiers)]


def versions_by_key(oracle, satellite):
    """Return {the parent's key: [(position, is it live from then on)]}."""
    lines = oracle.versions(satellite)
    if not isinstance(satellite, Effectivity):
        stored = 1 if (isinstance(satellite, Satellite)
                       and satellite.immutable) else None
        return {key: [(version.start, bool(version.state))
                      for version in line[:stored]]
                for key, line in lines.items()}
    return {key: [(version.start, key in version.state) for version in line]
            for line in lines.values()
            for version in line for key in version.state}


def live_position(line, time):
    before = [version for version in line or () if version[0].time <= time]
    return before[-1][0] if before and before[-1][1] else None


def pit_rows(oracle, pit, times):
    lines = {satellite: versions_by_key(oracle, satellite)
             for satellite in pit.over}
    for key, sighting in oracle.first_sightings(pit.parent).items():
        for time in times:
            if time < sighting["dv_load_ts"]:
                continue
            row = hash_column(pit.parent, key) | {"dv_snapshot_ts": time}
            for satellite in pit.over:
                name = satellite.name
                at = live_position(lines[satellite].get(key), time)
                row[f"{name}_hk"] = HashKey(key) if at else ZERO_KEY
                row[f"{name}_load_ts"] = at.time if at else GHOST_TIME
                if satellite.source.has(SEQUENCE):
                    row[f"{name}_load_seq"] = at.sequence if at else 0
            yield row


def holding(oracle, member, time):
    """Return the keys of the link's relationships that hold at a time."""
    if isinstance(member, Link):
        return [key for key, sighting in oracle.first_sightings(member).items()
                if sighting["dv_load_ts"] <= time]
    return [key for key, line in versions_by_key(oracle, member).items()
            if live_position(line, time)]


def bridge_rows(oracle, bridge, times):
    stems = [bridge.parent.stem]
    for step, (member, entry) in enumerate(zip(bridge.over, bridge.entries)):
        for stem in link_of(member).stem, link_of(member).roles[1 - entry]:
            stems.append(f"{stem}_{step + 1}" if stem in stems else stem)

    for time in times:
        paths = [[key] for key in oracle.first_sightings(bridge.parent)]
        for member, entry in zip(bridge.over, bridge.entries):
            ends = [(key, split_by_hub(link_of(member), key)[0])
                    for key in holding(oracle, member, time)]
            paths = [path + [key, hubs[1 - entry]]
                     for path in paths for key, hubs in ends
                     if hubs[entry] == path[-1] and any(path[-1])]
        for path in paths:
            yield {"dv_snapshot_ts": time} | {
                f"{stem}_hk": HashKey(key) for stem, key in zip(stems, path)}


@Oracle.read.register
def read_table(oracle, table: SnapshotTable):
    then, until, tiers = last_refresh(oracle, table)
    times = snapshot_times(then, table, until, tiers)
    rows = pit_rows if isinstance(table, Pit) else bridge_rows
    return [Reading(table.name, f"{table.name}_snapshots",
                    [{"dv_snapshot_ts": time} for time in times]),
            Reading(table.name, table.name, list(rows(then, table, times)))]


@Oracle.read.register
def read_nothing(oracle, step: OnTable):
    return []
