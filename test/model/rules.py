"""Rules and the trace: their steps, their SQL and their oracle.

A rule's history is worked out afresh at each refresh, from the histories of
its inputs. What it feeds then follows as for any snapshot source.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from generator import DAYS, PAYLOADS, Dice, scatter
from history import History, Position
from oracle import Oracle, Reading, key_part
from script import call, select, statements
from steps import (
    Effectivity, Hub, Link, Mapping, OnMapping, RecordTracking, Reference,
    Satellite, Setting, Source, StatusTracking)

START = datetime(1900, 1, 1, tzinfo=timezone.utc)
COLUMNS = (("id", "text"), ("customer", "text"), ("partner", "text"),
           ("colour", "text"), ("amount", "numeric"), ("line", "bigint"))
READ = "customer, partner, colour, amount"

# One more input row can change any column of a result, add it or remove it.
FUNCTION = """\
CREATE FUNCTION {name}_of(t timestamptz) RETURNS TABLE ({columns})
LANGUAGE sql STABLE BEGIN ATOMIC
  SELECT id, min(customer COLLATE "C"), max(partner COLLATE "C"),
         max(colour COLLATE "C"), sum(amount), count(*)
  FROM ({rows}) r WHERE id <> '' GROUP BY id HAVING count(*) % 3 <> 0;
END;"""

THING = Hub("thing", ("id",))


@dataclass(frozen=True)
class Rule(Source):
    inputs: tuple = ()  # raw sources, or satellites of THING that a rule feeds
    every_days: int | None = None

    derived = True

    @property
    def needs(self):
        return tuple(Mapping(step, THING, ("id",))
                     if isinstance(step, Source) else step
                     for step in self.inputs)


@dataclass(frozen=True)
class RefreshRule:
    rule: Rule
    until: datetime | None = None

    @property
    def needs(self):
        return (self.rule,)


@dataclass(frozen=True)
class Watch:
    """Copies a table; all that differs later must be in dv.changes_since."""

    table: object

    @property
    def needs(self):
        return (self.table,)


def add_rules(seed, steps):
    """Add rules, refreshes and watchers to a scenario."""
    dice = Dice(f"rules {seed}")
    # There, each of their many small queries starts a worker.
    if Setting("force_parallel_mode", "on") in steps and dice.chance(0.9):
        return steps
    sources = [step for step in steps if type(step) is Source]
    first = steps.index(sources[-1]) + 1
    later = steps[first:]
    if dice.chance(0.5):
        scatter_rules(dice, later, sources)
    tables = [step for step in sources + later
              if isinstance(step, (Source, Hub, Link, OnMapping, Reference))
              and not isinstance(step, RecordTracking)]
    for table in dice.some(tables, 4):
        scatter(dice, later, Watch(table))
    return steps[:first] + later


def make_rule(dice, name, inputs):
    return Rule(name, COLUMNS, ("id",), "snapshot", "fail",
                f"public.{name}_of", inputs=tuple(inputs),
                every_days=dice.choice([None, None, 2]))


def scatter_rules(dice, steps, sources):
    rules = [make_rule(dice, "digest", sources)]
    if dice.chance(0.5):
        rules.append(make_rule(dice, "gist", [
            Satellite("sat_digest", Mapping(rules[0], THING, ("id",)))]))
    for rule in rules:
        for step in dice.some(derived_tables(dice, rule), 5):
            scatter(dice, steps, step)
        for _ in range(8):
            until = dice.choice(DAYS) if dice.chance(0.15) else None
            steps.insert(dice.randint(steps.index(rule) + 1, len(steps)),
                         RefreshRule(rule, until))
    steps += map(RefreshRule, rules)


def derived_tables(dice, rule):
    """Return tables in which a rule's rows cannot disagree."""
    patron = Hub("patron", ("customer",))
    favour = Link("favour", (THING, patron), ("thing", "patron"))
    on_thing = Mapping(rule, THING, ("id",))
    on_patron = Mapping(rule, patron, (dice.choice(["customer", "partner"]),))
    on_favour = Mapping(rule, favour, ("id", "customer"))
    name = f"sat_{rule.name}_"
    return [
        on_patron, on_favour,
        Satellite(name + "thing", on_thing, dice.choice(PAYLOADS),
                  immutable=dice.chance(0.2)),
        Satellite(name + "favour", on_favour, dice.choice(PAYLOADS)),
        Satellite(name + "set", on_patron, ("colour",), multi_active=True),
        Effectivity(name + "held", on_favour, dice.choice([(), ("thing",)])),
        StatusTracking(name + "status", on_patron),
        RecordTracking(name + "record", on_patron),
        Reference(f"ref_{rule.name}", rule)]


@statements.register
def create_rule(rule: Rule):
    rows = " UNION ALL ".join(
        f"SELECT btrim(id::text) AS id, {READ} FROM {step.name}_as_of(t)"
        + ("" if isinstance(step, Source)
           else f" JOIN {THING.name} USING (thing_hk)")
        for step in rule.inputs)
    return [FUNCTION.format(name=rule.name, rows=rows,
                            columns=", ".join(map(" ".join, COLUMNS))),
            select("create_rule", rule.name, f"{rule.name}_of(timestamptz)",
                   rule.key,
                   every=rule.every_days and f"{rule.every_days} days")]


@statements.register
def refresh_rule(step: RefreshRule):
    return [f"CALL {call('refresh', step.rule.name, until=step.until)};"]


@statements.register
def create_watch(watch: Watch):
    name = watch.table.name
    return [f"CREATE TABLE {name}_then AS TABLE {name};",
            f"CREATE TABLE {name}_cursor AS "
            f"SELECT {call('change_cursor', name)} AS since;",
            f"ANALYZE {name}_then;"]


def evaluation_times(rule, histories, until):
    times = sorted({position.time for history in histories
                    for position, _ in history.timeline})
    if times and rule.every_days:
        every = timedelta(days=rule.every_days)
        first, last = (-((START - time) // every)
                       for time in (times[0], times[-1]))
        if until:
            last = (until - START) // every
        return [START + n * every for n in range(first, last + 1)]
    return [time for time in times if not until or time <= until]


def results(histories, time):
    """Do what FUNCTION does."""
    groups = defaultdict(list)
    for history in histories:
        states = [rows for at, rows in history.timeline if at.time <= time]
        for row in states[-1] if states else []:
            groups[key_part(row.data["id"])].append(row.data)

    def known(rows, column):
        return [row[column] for row in rows if row[column] is not None]

    return [(key, min(known(rows, "customer"), default=None),
             max(known(rows, "partner"), default=None),
             max(known(rows, "colour"), default=None),
             sum(known(rows, "amount")) if known(rows, "amount") else None,
             len(rows))
            for key, rows in groups.items() if key and len(rows) % 3]


@Oracle.create.register
def evaluate(oracle, step: RefreshRule):
    histories = [oracle.histories[getattr(table, "source", table)]
                 for table in step.rule.inputs]
    positions = [Position(time, 0) for time in
                 evaluation_times(step.rule, histories, step.until)]
    oracle.histories[step.rule] = History(
        step.rule,
        {(position, row[:1]): row for position in positions
         for row in results(histories, position.time)},
        frozenset((position, ()) for position in positions))


@Oracle.create.register
def add_rule(oracle, rule: Rule):
    oracle.objects.append(rule)
    evaluate(oracle, RefreshRule(rule))


@Oracle.read.register
def read_missed_changes(_, watch: Watch):
    table = watch.table
    parent = table.mapping.target if isinstance(table, OnMapping) else table
    key = f"{parent.stem}_hk" if isinstance(parent, (Hub, Link)) else "dv_key"
    name = table.name
    return [Reading(f"trace of {name}", f"""(
        (TABLE {name} EXCEPT TABLE {name}_then) UNION
        (TABLE {name}_then EXCEPT TABLE {name})) AS changed
        WHERE NOT EXISTS (
            SELECT FROM dv.changes_since('{name}', (TABLE {name}_cursor)) c
            WHERE c.dv_key IS NULL OR c.dv_key = changed.{key}
                  AND c.dv_changed_from <= changed.dv_load_ts)""", [])]
