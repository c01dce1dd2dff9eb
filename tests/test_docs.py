import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

import semicrf
from semicrf.cli import COMMANDS, app_with

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ">>>" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_examples_print_what_the_page_says(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "\n$ " in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_commands_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = "\n".join(re.findall(r"(?m)^\$ (.*)", page.read_text("utf-8")))
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    ran = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, env=os.environ | path, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr


def test_the_reference_has_every_name_command_and_option():
    reference, reading = ((ROOT / "docs" / name).read_text("utf-8") for name in ("reference.md", "formats.md"))
    assert [name for name in semicrf.__all__ if f"`{name}" not in reference] == []
    for name, command in get_command(app_with(COMMANDS)).commands.items():
        line = next(line for line in reference.splitlines() if line.startswith(f"| [`{name} "))
        options = [parameter.opts[0] for parameter in command.params if parameter.opts[0].startswith("--")]
        assert [option for option in options if f"`{option}`" not in line + reading.split("## Labelled")[0]] == []


def test_links_lead_to_a_page_and_a_heading():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            text = (page.parent / path if path else page).read_text("utf-8", "replace")
            headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
