#!/usr/bin/python3
"""Play random scenarios against the extension and a brute-force oracle.

It needs the libpq environment of a superuser, and makes its own database.
A failure prints its seed and a cut-down script to replay in an empty database.
"""

import argparse
import sys

from driver import play, scratch_database
from generator import scenario
from marts import add_marts
from rules import add_rules
from script import PROLOGUE, statements
from shrink import shrink
from snapshots import add_snapshot_tables

CHECK_EVERY = 4


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=60, metavar="N",
                        help="how many seeds to play (default: %(default)s)")
    parser.add_argument("--first", type=int, default=1, metavar="SEED",
                        help="the first of them (default: %(default)s)")
    parser.add_argument("--seed", type=int, help="play only this seed")
    parser.add_argument("--crowd", type=int, default=0, metavar="KEYS",
                        help="further keys in each source; 20000 reach the "
                             "bulk writer, but take minutes a seed")
    parser.add_argument("--keep-going", action="store_true",
                        help="list all failing seeds, without their scripts")
    return parser.parse_args()


def print_script(steps, mismatch):
    print(PROLOGUE)
    for step in steps:
        print(*statements(step), sep="\n")
    if mismatch.query:
        print(f"{mismatch.query};")
    for line in mismatch.details:
        print(f"-- {line}")


def main():
    arguments = parse_arguments()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    if arguments.seed is not None:
        seeds = [arguments.seed]

    failed = False
    with scratch_database() as database:
        for seed in seeds:
            steps = scenario(seed, arguments.crowd)
            steps = add_snapshot_tables(seed, steps)
            steps = add_marts(seed, steps)
            steps = add_rules(seed, steps)
            mismatch = play(database, steps, CHECK_EVERY)
            if not mismatch:
                print(f"ok - model seed {seed}", flush=True)
                continue
            failed = True
            print(f"not ok - model seed {seed}: {mismatch.subject}",
                  flush=True)
            if not arguments.keep_going:
                print_script(*shrink(
                    steps, mismatch,
                    lambda fewer: play(database, fewer, len(fewer))))
                break
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
