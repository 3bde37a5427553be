"""Cut a failing scenario down to the steps and rows that matter."""

import time
from dataclasses import replace

from steps import Load

SECONDS = 30


def shrink(steps, mismatch, play):
    """Return fewer steps that fail in the same way, and their mismatch."""
    deadline = time.monotonic() + SECONDS
    steps = steps[:mismatch.played]
    shrunk = True
    while shrunk:
        shrunk = False
        for smaller in (without_step, without_rows):
            index = len(steps) - 1
            while index >= 0 and time.monotonic() < deadline:
                for candidate in smaller(steps, index):
                    found = play(candidate)
                    if found and found.subject == mismatch.subject:
                        steps, mismatch = candidate[:found.played], found
                        shrunk = True
                        break
                index = min(index, len(steps)) - 1
    return steps, mismatch


def without_step(steps, index):
    """Yield the scenario without a step, unless another one needs it."""
    if not any(steps[index] in step.needs for step in steps):
        yield steps[:index] + steps[index + 1:]


def without_rows(steps, index):
    """Yield scenarios with half of a load's rows, then with one row less."""
    load = steps[index]
    if not isinstance(load, Load) or len(load.rows) < 2:
        return
    rows = load.rows
    half = len(rows) // 2
    choices = [rows[:half], rows[half:]]
    if len(rows) > 2:
        choices += [rows[:n] + rows[n + 1:] for n in range(len(rows))]
    for fewer in choices:
        yield steps[:index] + [replace(load, rows=fewer)] + steps[index + 1:]
