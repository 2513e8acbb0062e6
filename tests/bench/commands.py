"""Running the tools from a benchmark."""

import resource
import subprocess
from pathlib import Path


def shell(command: str, folder: Path | None = None) -> str:
    return subprocess.check_output(["bash", "-o", "pipefail", "-c", command], cwd=folder, text=True)


def cpu_seconds(command: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    shell(command)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
