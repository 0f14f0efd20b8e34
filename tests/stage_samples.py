"""Stages for testing the workers. They talk to the test through files."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from screenroom.core.engine.progress import progress
from screenroom.core.errors import InputError


def ramp(size, log):
    with open(log, "a") as file:
        file.write("ramp\n")
    return np.arange(size)


def total(values, factor):
    return int(values.sum()) * factor


def until(gate, polite=True):
    """Runs until the gate exists, having written its process's id beside it."""
    Path(f"{gate}.pid").write_text(str(os.getpid()))
    while not os.path.exists(gate):
        if polite:
            progress("Waiting at the gate", 0.5)
        time.sleep(0.01)
    return "through"


def process(_name):
    return os.getpid()


def exhaust():
    raise MemoryError


def refuse(_name=""):
    raise InputError("counts.csv has no column of wells.")


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


def square_or_die(number, token):
    """The first worker to get the number 5 dies."""
    if number == 5 and not os.path.exists(token):
        Path(token).touch()
        crash()
    return number * number, os.getpid()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value
