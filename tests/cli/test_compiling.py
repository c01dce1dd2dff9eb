import os
import subprocess
import sys


def test_only_the_first_run_compiles_and_the_second_loads_no_compiler_support(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "semicrf", "tag", "addresses", "--threads", "2"]
    options = {"input": "12 main st", "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "text": True}
    first, second = (subprocess.run(command, capture_output=True, check=True, **options) for _ in range(2))
    assert first.stdout == second.stdout != ""
    assert (first.stderr.count("Compiling"), second.stderr.count("Compiling")) == (1, 0)
    assert ("scipy.linalg" in first.stderr, "scipy.linalg" in second.stderr) == (True, False)
