import os
import subprocess
import sys


def run(code, **environment):
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env={**os.environ, **environment}
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_the_package_and_its_commands_import_neither_numba_nor_torch():
    code = (
        "import sys; from semicrf import cli; cli.app_with(cli.COMMANDS); print({'numba', 'torch'} & set(sys.modules))"
    )
    assert run(code) == "set()"


def test_the_linear_model_needs_no_torch_and_the_neural_one_says_how_to_get_it(example):
    code = f"""
import sys; sys.modules['torch'] = None
import semicrf
print(semicrf.train({str(example)!r}).tag('2 eggs').fields())
try:
    semicrf.train({str(example)!r}, model='cnn-blstm-hscrf')
except ImportError as error:
    print(error)
"""
    fields, message = run(code).splitlines()
    assert fields == "{'AMOUNT': ['2'], 'FOOD': ['eggs']}"
    assert "pip install" in message


def test_kernels_run_with_nowhere_to_cache_them():
    code = """
import tempfile
def refuse(*args, **options): raise PermissionError
tempfile.TemporaryFile = refuse  # how Numba tries a folder
import semicrf
from numba.core import event
with event.install_recorder("numba:compile") as compiled:
    print(semicrf.Lattice([[[[1.0, 2.0]]]]).best(), bool(compiled.buffer))
"""
    assert run(code) == "[[Span(0, 1, 1)]] True"
