import subprocess
import sys

import pytest


@pytest.mark.parametrize("module", ["cli", "daemon"])
def test_neither_command_can_dump_core(module):
    script = (
        "import atexit, ctypes, sys\n"
        "atexit.register(lambda: print('dumpable', ctypes.CDLL(None).prctl(3, 0, 0, 0, 0)))\n"
        f"from sonic_fabric_agent.{module}.main import main\n"
        "main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "--version"], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("dumpable 0\n")
