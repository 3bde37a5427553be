"""Play a scenario on a server and compare what it shows with the oracle."""

import os
from collections import Counter
from contextlib import closing, contextmanager
from datetime import datetime, timezone

import psycopg2
import psycopg2.errors
from psycopg2.extras import RealDictCursor

from oracle import Answer, HashKey, Oracle
from script import PROLOGUE, statements
from steps import Load

# Errors of these classes are never a load's considered refusal: syntax and
# access rules, and internal errors.
ACCIDENTS = ("42", "XX")


class Mismatch(Exception):
    """The server and the oracle differ, after the first `played` steps."""

    def __init__(self, subject, details, query=None):
        super().__init__(subject)
        self.subject = subject
        self.details = details
        self.query = query
        self.played = None


@contextmanager
def connect(database=None):
    with closing(psycopg2.connect("", dbname=database,
                                  client_encoding="UTF8")) as connection:
        connection.autocommit = True
        yield connection.cursor(cursor_factory=RealDictCursor)


@contextmanager
def scratch_database():
    """Make a database, if possible one whose collation is not bytewise."""
    name = f"dv_model_{os.getpid()}"
    create = (f"CREATE DATABASE {name} TEMPLATE template0 "
              "ENCODING 'UTF8' LOCALE 'C'")
    with connect() as cursor:
        try:
            cursor.execute(create + " LOCALE_PROVIDER icu ICU_LOCALE 'en'")
        except psycopg2.errors.FeatureNotSupported:
            cursor.execute(create)
    try:
        yield name
    finally:
        with connect() as cursor:
            cursor.execute(f"DROP DATABASE {name} WITH (FORCE)")


def play(database, steps, check_every=1):
    """Play the steps in an emptied database; return a Mismatch or None.

    The whole vault is read after every so many steps, after a refused load,
    and at the end.
    """
    with connect(database) as cursor:
        cursor.execute("DROP EXTENSION IF EXISTS datavault CASCADE;"
                       "DROP SCHEMA IF EXISTS dv, public CASCADE;"
                       "CREATE SCHEMA public")
        cursor.execute(PROLOGUE)
        player = Player(cursor)
        for played, step in enumerate(steps, 1):
            try:
                taken = player.take(step)
                if (not taken or played % check_every == 0
                        or played == len(steps)):
                    player.check()
            except Mismatch as mismatch:
                mismatch.played = played
                return mismatch
    return None


def describe(value):
    if isinstance(value, HashKey):
        return f"hash{list(value.parts)}"
    if isinstance(value, datetime):
        return f"{value.astimezone(timezone.utc):%F %H:%M}"
    return repr(value)


def failure(error, query=None):
    return Mismatch(f"unexpected error {error.pgcode}",
                    str(error).splitlines(), query)


class Player:
    def __init__(self, cursor):
        self.cursor = cursor
        self.oracle = Oracle()
        self.hashes = {}

    def query(self, query, parameters=None):
        try:
            self.cursor.execute(query, parameters)
        except psycopg2.DatabaseError as error:
            raise failure(error, query) from error
        return self.cursor.fetchall()

    def run(self, step):
        """Run a step on the server; return its error, if any."""
        try:
            for statement in statements(step):
                self.cursor.execute(statement)
        except psycopg2.DatabaseError as error:
            return error
        return None

    def take(self, step):
        """Take a step on both sides; return False if it is rightly refused."""
        if isinstance(step, Load):
            return self.load(step)
        if error := self.run(step):
            raise failure(error)
        self.oracle.create(step)
        return True

    def load(self, load):
        verdict = self.oracle.judge(load)
        if error := self.run(load):
            if (verdict.refused == Answer.NO or not error.pgcode
                    or error.pgcode.startswith(ACCIDENTS)):
                raise failure(error)
            return False
        if verdict.refused == Answer.YES:
            raise Mismatch("a load is not refused",
                           [f"It should be: {verdict.reason}."])
        self.oracle.accept(verdict)

        query = ("SELECT * FROM dv.errors "
                 "WHERE load_id = (SELECT dv.last_load_id())")
        errors = self.query(query)
        if verdict.quarantines == (Answer.NO if errors else Answer.YES):
            raise Mismatch("dv.errors differs",
                           [f"It has {len(errors)} rows of this load."], query)
        return True

    def check(self):
        for reading in self.oracle.readings():
            self.compare(reading)

    def hash(self, key):
        """Hash the oracle's key parts. Hashing has tests of its own."""
        if key not in self.hashes:
            parts = ", ".join(["%s::text"] * len(key.parts))
            self.hashes[key] = self.query(
                f"SELECT dv.hash_key({parts})", key.parts)[0]["hash_key"]
        return self.hashes[key]

    def compare(self, reading):
        query = f"SELECT * FROM {reading.relation}"
        found = self.query(query)
        shown = [column.name for column in self.cursor.description]
        subject = f"{reading.name} differs"
        columns = list(reading.rows[0]) if reading.rows else shown
        unchecked = {column for column in shown if column.startswith("dv_")}
        if odd := set(columns) ^ (set(shown) - (unchecked - set(columns))):
            raise Mismatch(subject, [f"Odd columns: {sorted(odd)}"], query)

        def count(rows):
            return Counter(
                tuple(self.hash(value) if isinstance(value, HashKey) else value
                      for value in map(row.get, columns)) for row in rows)

        expected, actual = count(reading.rows), count(found)
        if expected != actual:
            keys = {digest: key for key, digest in self.hashes.items()}
            details = [" | ".join(["column ", *columns])]
            for label, rows in (("missing", expected - actual),
                                ("surplus", actual - expected)):
                details += sorted(
                    " | ".join([label, *(describe(keys.get(value, value))
                                         for value in row)])
                    for row in rows.elements())
            raise Mismatch(subject, details, query)
