"""The `inspector` command, run in this process."""

import json
import sys
from typing import NamedTuple

import pytest

from inspector.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a command line, in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(words, *more):
        monkeypatch.setattr(sys, "argv", ["inspector", *words.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
