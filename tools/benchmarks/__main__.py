"""Times every feature through the window, the command line and Python, beside its peers.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tools.benchmarks [PART...]

Each part runs in a process of its own, so that none is warmed or bloated by another.
"""

import os
import subprocess
import sys

PARTS = {
    "window": "The window",
    "menus": "Every command of the menus",
    "memory": "The window's memory",
    "slide_window": "A whole slide in the window",
    "measure": "Outlining and measuring",
    "detect": "Finding nuclei",
    "assessment": "Assessing, `analyze` and `predict`",
    "prognosis": "Prognosis",
    "report": "Charts and pages",
    "archive": "The archive",
    "server": "The archive on a server",
    "exchange": "Orders, results and the audit",
    "files": "Pictures and outlines",
    "batch": "A batch",
    "commands": "Every other command",
    "scan": "Scanning whole slides",
    "models": "Fitting and evaluating",
    "study": "Studies",
}

if __name__ == "__main__":
    # Cold starts are timed as a user meets them, with compiled modules kept.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for part in sys.argv[1:] or PARTS:
        print(f"\n## {PARTS[part]}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"tools.benchmarks.{part}"], check=True)
