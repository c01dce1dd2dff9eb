import sys

import pytest

from semicrf.cli import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs in this process and in an empty folder. Gives standard output, or the error with which it stopped."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(text.encode())
        monkeypatch.setattr(sys, "argv", ["semicrf", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        run_command.printed = capsys.readouterr()
        return stop.value.code or run_command.printed.out

    return run_command
