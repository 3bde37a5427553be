"""Read the star of star.sql through psqlODBC, as a BI tool would.

Usage: read.py ROLE, with PGHOST and PGDATABASE set.
"""

import os
import sys
from datetime import date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyodbc

KINDS = "virtual", "stored"
MARTS = {"dim_day"} | {f"{mart}_{kind}" for kind in KINDS
                       for mart in ("dim", "fact", "total", "wide")}
OPEN_END = datetime(9999, 12, 31)

# What star.sql stages.
CUSTOMER = {
    "customer_id": "C1", "name": "Zoë 日本", "note": "long " * 4000, "small": -7,
    "whole": 2147483647, "big": 9007199254740993,
    "exact": Decimal("1234567890.12"), "rough": 0.1, "flag": False,
    "born": date(1969, 7, 20), "wakes": time(6, 30, 15),
    "seen": datetime(2024, 1, 31, 10, 0, 0, 123456),
    "sent": datetime(2024, 1, 31, 10),
    "token": UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    "photo": b"\x00\xff", "extra": '{"a": [1]}'}

# For each type that the driver reports: what its values arrive as, and how to read their text.
TYPES = {
    "text": (str, str), "varchar": (str, str), "jsonb": (str, str),
    "int2": (int, int), "int4": (int, int), "int8": (int, int),
    "numeric": (Decimal, Decimal), "float8": (float, float),
    "bool": (bool, "true".__eq__), "uuid": (UUID, UUID),
    "date": (date, date.fromisoformat), "time": (time, time.fromisoformat),
    "timestamp": (datetime, datetime.fromisoformat),
    "timestamptz": (datetime, lambda text: datetime.fromisoformat(text.removesuffix("+00"))),
    "bytea": (bytearray, lambda text: bytes.fromhex(text[2:]))}


def check(what, actual, expected):
    if actual == expected:
        print(f"ok - ODBC: {what}")
    else:
        print(f"not ok - ODBC: {what}: got {actual!r:.300}, expected {expected!r:.300}")


def connect(role):
    pyodbc.native_uuid = True
    return pyodbc.connect(
        driver="PostgreSQL Unicode", server=os.environ["PGHOST"],
        port=os.environ.get("PGPORT", 5432), database=os.environ["PGDATABASE"],
        uid=role, BoolsAsChar=0, CommLog=0, autocommit=True).cursor()


def rows(cursor, query, *parameters):
    return [tuple(row) for row in cursor.execute(query, *parameters)]


def column_faults(cursor, mart, column):
    """Compare a column's values with the server's own text for them."""
    name = column.column_name
    python_type, parse = TYPES[column.type_name]
    pairs = rows(cursor, f'SELECT "{name}", "{name}"::text FROM mart.{mart}')
    if not pairs or cursor.description[0][1] is not python_type:
        yield name, cursor.description[0][1]
    yield from ((name, value, text) for value, text in pairs
                if value != (None if text is None else parse(text)))


def is_refused(cursor, statement):
    try:
        cursor.execute(statement)
    except pyodbc.Error as error:
        return error.args[0] in ("42501", "25006")
    return False


def main():
    cursor = connect(sys.argv[1])
    check("the marts are listed",
          {table.table_name for table in cursor.tables(schema="mart")}, MARTS)
    for mart in sorted(MARTS):
        columns = cursor.columns(mart, schema="mart").fetchall()
        check(f"each column of {mart} arrives with its type and values",
              (len(columns) > 1, [fault for column in columns
                                  for fault in column_faults(cursor, mart, column)]), (True, []))

    for kind in KINDS:
        check(f"dim_{kind} gives what was staged",
              rows(cursor, f"SELECT {', '.join(CUSTOMER)} FROM mart.dim_{kind}"
                           " WHERE dv_is_current AND customer_id = ?", "C1"),
              [tuple(CUSTOMER.values())])
        check(f"dim_{kind} has an open end date",
              rows(cursor, f"SELECT dv_valid_from, dv_valid_to FROM mart.dim_{kind}"
                           " WHERE customer_id = ? AND dv_valid_to = ?", "C1", OPEN_END),
              [(datetime(2024, 1, 2), OPEN_END)])
        check(f"fact_{kind}_as_of joins its dimensions",
              rows(cursor, f"SELECT day_name, flag, amount FROM mart.fact_{kind}_as_of(?)"
                           f" JOIN mart.dim_{kind} ON {kind}_key = customer_key"
                           " JOIN mart.dim_day USING (day_key) ORDER BY day_key",
                   datetime(2024, 1, 2)),
              [("Monday", True, Decimal("10.25")), ("Tuesday", False, Decimal("5.00"))])

    check("a materialized dimension shows its key",
          [key.column_name for key in cursor.primaryKeys("dim_stored", schema="mart")],
          ["stored_key"])
    check("the vault cannot be read", is_refused(cursor, "SELECT * FROM vault.sat_customer"), True)
    check("a mart cannot be written", is_refused(cursor, "DELETE FROM mart.fact_stored"), True)


if __name__ == "__main__":
    main()
