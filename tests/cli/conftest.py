import json
from typing import NamedTuple

import pytest

from covey.cli import run


class Finished(NamedTuple):
    status: int
    out: str
    err: str


def _refuse(token):
    raise AssertionError(f"{token} is not JSON")


class Shell:
    """Runs the command line in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *arguments):
        status = run([str(argument) for argument in arguments])
        return Finished(status, *self.capsys.readouterr())

    def ok(self, *arguments):
        finished = self(*arguments)
        assert finished.status == 0, finished.err
        return finished

    def json(self, *arguments):
        return json.loads(self.ok(*arguments, "--json").out, parse_constant=_refuse)

    def refusal(self, *arguments):
        status, out, err = self(*arguments)
        assert (status, out, err.count("\n")) == (2, "", 1), err
        return err


@pytest.fixture
def shell(capsys, tmp_path, monkeypatch):
    """The command line, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    return Shell(capsys)


@pytest.fixture
def iris_file(examples):
    return examples / "Iris.csv"


@pytest.fixture
def write(tmp_path):
    """Makes a file from its lines."""

    def write(name, *lines):
        path = tmp_path / name
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    return write
