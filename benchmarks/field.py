"""The yardstick's figures on real, unmixed recordings.

python -m benchmarks.field [options for analyze]
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import COMMAND, SHARED

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "streamscene")
        program.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@" {shlex.join(sys.argv[1:])}\n')
        program.chmod(0o755)
        subprocess.run([sys.executable, SHARED / "yardstick/field.py", program], check=True)
