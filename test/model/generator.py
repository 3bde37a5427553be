"""Make the scenario of a seed: a model, its deliveries, and their order.

Every domain is tiny, so that values return, rows tie and keys collide.
"""

import random
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from steps import (
    EXCLUDED, LOAD_TS, OPERATION, RECORD_SOURCE, SEQUENCE, Effectivity, Hub,
    Link, Load, Mapping, RecordTracking, Reference, Satellite, Setting, Source,
    StatusTracking)

DAYS = [datetime(2024, 1, 1, tzinfo=timezone.utc) + timedelta(days=n)
        for n in range(7)]
MARKER = "(same)"
MARKED = {"colour": 0.35, "customer": 0.15, RECORD_SOURCE: 0.1}

# A value that is listed twice is drawn twice as often.
DOMAINS = {
    "region": ["eu", "us"],
    "customer": ["a", "a", "b", "b", "A", " a", "é", "", None],
    "partner": ["a", "b", "b", "É\t", None],
    "line": [1, 1, 2, None],
    "colour": ["red", "red", "red", "blue", "blue", "Red ", "", None],
    "amount": [Decimal("1.5"), Decimal("1.50"), Decimal("-1.5"), None],
    # Bytewise these sort unlike in a language's collation.
    RECORD_SOURCE: ["a", "B", "z", None],
}
ID_DOMAINS = {"integer": [1, 2, 3, 4],
              "text": ["1", "2", "3", " 1", "2 ", " "]}
SOURCE_KEYS = [("id",), ("id",), ("region", "id"), ("region", "id"),
               ("id", "line")]
PAYLOADS = [None, ("colour",), ("colour",), ("amount",), ("colour", "amount")]

STATE_OPERATIONS = "I U C R i u insert UPDATE Create read 2 4".split()
DELETE_OPERATIONS = "D d delete DELETE 1".split()
SKIPPED_OPERATIONS = ["0", "3"]


def scenario(seed, crowd=0):
    """Return the steps of the scenario.

    A crowd is that many further keys in each source, for the code that only
    larger loads reach. Some seeds have a small one of their own.
    """
    dice = Dice(seed)
    if dice.chance(0.06):
        crowd = crowd or 150
    sources = [make_source(dice, name)
               for name in ["shop", "crm"][:dice.choice([1, 1, 2])]]
    steps = [load for source in sources
             for load in Feed(dice, source, crowd).loads()]
    dice.shuffle(steps)
    if dice.chance(0.25):
        steps.sort(key=earliest_time)
    for step in make_model(dice, sources):
        scatter(dice, steps, step)
    return make_settings(dice) + sources + steps


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def some(self, items, most):
        """Return between one and `most` of the items, in any order."""
        return self.sample(items, self.randint(1, min(most, len(items))))


def earliest_time(load):
    return load.load_ts or min(row.get(LOAD_TS) or DAYS[-1]
                               for row in load.rows)


def scatter(dice, steps, step):
    """Put a step, and what it needs, at a random place; often an early one."""
    if step in steps or type(step) is Source:
        return
    for need in step.needs:
        scatter(dice, steps, need)
    first = max((steps.index(need) + 1 for need in step.needs
                 if need in steps), default=0)
    early = dice.chance(0.8 if isinstance(step, (Hub, Link)) else 0.5)
    steps.insert(first if early else dice.randint(first, len(steps)), step)


def make_settings(dice):
    settings = [Setting("dv.enable_shortcuts", dice.choice(["on", "off"]))]
    if dice.chance(0.15):
        settings.append(Setting("force_parallel_mode", "on"))
    if dice.chance(0.5):
        settings.append(Setting("work_mem", "64kB"))
    if dice.chance(0.5):
        settings.append(Setting("timezone", "Asia/Kolkata"))
    return settings


def make_source(dice, name):
    delivery = dice.choice(["snapshot", "incremental", "cdc"])
    snapshot = delivery == "snapshot"
    key = dice.choice(SOURCE_KEYS)
    columns = [("id", dice.choice(list(ID_DOMAINS))), ("region", "text"),
               ("customer", "text"), ("partner", "text"), ("line", "integer"),
               ("colour", "text"), ("amount", "numeric")]
    if dice.chance(0.4):
        columns.append((RECORD_SOURCE, "text"))
    if dice.chance(0.3):
        columns.append((EXCLUDED, "integer"))
    if dice.chance(0.6):
        columns.append(
            (LOAD_TS, dice.choice(["timestamptz", "timestamp", "date"])))
    if not snapshot and dice.chance(0.5):
        columns.append(
            (SEQUENCE, dice.choice(["integer", "bigint", "pg_lsn"])))
    if delivery == "cdc":
        columns.append((OPERATION, "text"))
    scoped = snapshot and "region" in key and dice.chance(0.6)
    return Source(
        name, tuple(columns), key, delivery,
        on_error="fail" if dice.chance(0.3) else "quarantine",
        record_source=dice.choice([name, name.upper()]),
        scope=("region",) if scoped else (),
        marker=MARKER if not snapshot and dice.chance(0.4) else None)


def make_model(dice, sources):
    """Return mappings, satellites and references; they name the rest."""
    item = Hub("item", ("id",))
    place = Hub("place", ("region", "id"))
    buyer = Hub("buyer", ("customer",), case_sensitive=dice.chance(0.5))
    account = Hub("account", ("customer", "line"), dice.chance(0.5))
    sale = Link("sale", (item, buyer), ("item", "buyer"))
    stock = Link("stock", (place, buyer), ("place", "buyer"), ("line",))
    referral = Link("referral", (buyer, buyer), ("referrer", "referred"))
    feeds = dice.sample([
        (item, ("id",)),
        (place, ("region", "id")),
        (buyer, ("customer",)),
        (buyer, ("partner",)),
        (account, ("customer", "line")),
        (sale, ("id", "customer")),
        (sale, ("id", "partner")),
        (stock, ("region", "id", "customer", "line")),
        (referral, ("customer", "partner"))], 4)

    model = []
    for source in sources:
        mappings = [Mapping(source, *feed) for feed in feeds]
        model += dice.some(mappings, 3)
        for _ in range(dice.randint(2, 5)):
            model.append(
                make_satellite(dice, len(model), dice.choice(mappings)))
        if dice.chance(0.3):
            model.append(make_reference(dice, len(model), source))
    return model


def make_satellite(dice, number, mapping):
    name = f"sat_{number}"
    if isinstance(mapping.target, Link) and dice.chance(0.45):
        roles = mapping.target.roles
        return Effectivity(name, mapping,
                           dice.choice([(), roles[:1], roles[:1], roles[1:]]))
    if dice.chance(0.15):
        return StatusTracking(name, mapping)
    if dice.chance(0.15):
        return RecordTracking(name, mapping)
    return Satellite(name, mapping, dice.choice(PAYLOADS),
                     multi_active=dice.chance(0.3),
                     immutable=dice.chance(0.15))


def make_reference(dice, number, source):
    return Reference(f"ref_{number}", source,
                     dice.choice([None, ("line",), ("region", "line")]),
                     dice.choice(PAYLOADS))


class Feed:
    """The deliveries of one source, cut into calls.

    A parcel is (time, rows): rows that must arrive in one call. That is a
    snapshot (of one scope), or else the rows of one key, time and sequence.
    """

    def __init__(self, dice, source, crowd):
        self.dice = dice
        self.source = source
        self.domains = dict(DOMAINS, id=ID_DOMAINS[dict(source.columns)["id"]])
        self.restlessness = dice.choice([0.05, 0.15, 0.4])
        keys = {}
        for _ in range(dice.randint(2, 8)):
            row = self.new_row()
            keys[tuple(row[column] for column in source.key)] = row
        id_type = type(self.domains["id"][0])
        self.table = [*keys.values(), *(dict(self.new_row(), id=id_type(n))
                                        for n in range(10, 10 + crowd))]

    def new_row(self):
        return {column: self.draw(column)
                for column in self.source.data_columns}

    def draw(self, column):
        return self.dice.choice(self.domains[column])

    def loads(self):
        dice = self.dice
        deliver = (self.snapshots if self.source.delivery == "snapshot"
                   else self.changes)
        days = sorted(dice.sample(DAYS, dice.randint(3, len(DAYS))))
        parcels = [parcel for day in days for parcel in deliver(day)]
        if not parcels:
            return []
        if self.source.on_error == "quarantine" and dice.chance(0.5):
            parcels = [self.spoil(parcel) if dice.chance(0.2) else parcel
                       for parcel in parcels]

        calls = self.regroup(parcels)
        calls += self.regroup(dice.some(parcels, len(parcels)))[:3]
        if self.source.on_error == "fail":
            calls.append([self.spoil(dice.choice(parcels))])
        if dice.chance(0.3):
            calls.append([self.contradict(dice.choice(parcels))])
        return [self.load(call) for call in calls]

    def evolve(self, row):
        """Change a row of the source's own table a little; return a copy."""
        for column in row:
            if (column not in self.source.key
                    and self.dice.chance(self.restlessness)):
                row[column] = self.draw(column)
        return dict(row)

    def snapshots(self, day):
        source, dice = self.source, self.dice
        if not (source.scope or source.has(LOAD_TS)) and dice.chance(0.12):
            return [(day, [])]
        scopes = {}
        for row in self.table:
            if dice.chance(0.7):
                scope = tuple(row[column] for column in source.scope)
                scopes.setdefault(scope, []).append(self.evolve(row))
        return [(day, rows) for rows in scopes.values()]

    def changes(self, day):
        sequences = [1, 2, 3] if self.source.has(SEQUENCE) else [None]
        return [(day, [self.change(row, sequence)])
                for row in self.table if self.dice.chance(0.55)
                for sequence in sorted(self.dice.some(sequences, 3))]

    def change(self, row, sequence):
        dice = self.dice
        row = self.evolve(row)
        if sequence is not None:
            row[SEQUENCE] = sequence
        for column, probability in MARKED.items():
            if (self.source.marker and column in row
                    and dice.chance(probability)):
                row[column] = self.source.marker
        if self.source.delivery == "cdc":
            row[OPERATION] = dice.choice(
                DELETE_OPERATIONS if dice.chance(0.25) else STATE_OPERATIONS)
        return row

    def rival(self, row):
        """Return a row of the same key and sequence that says otherwise."""
        rival = dict(row, amount=(row.get("amount") or 0) + Decimal(7))
        if OPERATION in row:
            state = (row[OPERATION] in DELETE_OPERATIONS
                     or self.dice.chance(0.7))
            rival[OPERATION] = "U" if state else "D"
        return rival

    def spoil(self, parcel):
        """Add a bad row to a parcel."""
        day, rows = parcel
        if not rows:
            return parcel
        row = self.dice.choice(rows)
        keyless = dict(row, amount=Decimal(9),
                       **dict.fromkeys(self.source.key))
        bad = [self.rival(row), self.rival(row), keyless]
        if self.source.has(OPERATION):
            bad.append({**row, OPERATION: "X"})
        if self.source.has(SEQUENCE):
            bad.append({**row, SEQUENCE: None})
        if self.source.has(LOAD_TS) and self.source.delivery != "snapshot":
            bad.append({**row, LOAD_TS: None})
        return day, rows + [self.dice.choice(bad)]

    def contradict(self, parcel):
        """Return a parcel that clashes with this one, whichever is first."""
        day, rows = parcel
        keys = {tuple(row[column] for column in self.source.key)
                for row in rows}
        if not rows or len(keys) < len(rows):
            return parcel
        if len(rows) > 1 and self.dice.chance(0.5):
            return day, rows[1:]
        return day, [self.rival(rows[0])] + rows[1:]

    def regroup(self, parcels):
        """Deal parcels out to calls; return each call's parcels."""
        dice = self.dice
        if self.source.has(LOAD_TS) and dice.chance(0.6):
            count = dice.randint(1, 6)
            labels = [dice.randrange(count) for _ in parcels]
        else:
            count = dice.choice([1, 1, 2])
            labels = [(day, dice.randrange(count)) for day, _ in parcels]
        calls = {}
        for label, parcel in zip(labels, parcels):
            calls.setdefault(label, []).append(parcel)
        return list(calls.values())

    def load(self, parcels):
        source, dice = self.source, self.dice
        rows = [{LOAD_TS: day, **row} if source.has(LOAD_TS) else row
                for day, parcel in parcels for row in parcel]
        rows += self.clutter(rows)
        if source.has(EXCLUDED):
            rows = [{**row, EXCLUDED: dice.randrange(9)} if row else row
                    for row in rows]
        dice.shuffle(rows)
        return Load(
            source, tuple(rows),
            load_ts=None if source.has(LOAD_TS) else parcels[0][0],
            force=not any(rows) and dice.chance(0.8),
            ingest=source.delivery != "snapshot" and dice.chance(0.35))

    def clutter(self, rows):
        """Return rows that make no difference beside the given ones."""
        dice = self.dice
        clutter = [row for row in rows if dice.chance(0.08)]
        if self.source.has(OPERATION):
            clutter += [
                {**row, "amount": Decimal(3),
                 OPERATION: dice.choice(SKIPPED_OPERATIONS)}
                for row in rows
                if row["id"] is not None and None not in
                (row.get(LOAD_TS, 0), row.get(SEQUENCE, 0))
                and dice.chance(0.08)]
        if dice.chance(0.08):
            clutter.append({})
        return clutter
