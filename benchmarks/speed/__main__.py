"""Every speed measurement: `make bench`, or `make bench ONLY="scale growth"`.

Run it on a quiet machine. A section measures casecast and its peers in one run, and is then kept
under `.benchmarks/speed`. Delete its file there to measure it again.
"""

import subprocess
import sys

from benchmarks.tasks import RESULTS

SECTIONS = (
    *("reading", "encoding", "commands", "calls", "scale", "growth", "sampling", "cluster"),
    *("live", "lstm", "autogluon", "paper_stack"),
)

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    raise SystemExit(f"No section {', '.join(unknown)}. Choose from {', '.join(SECTIONS)}.")
for section in sys.argv[1:] or SECTIONS:
    kept = RESULTS / "speed" / f"{section}.md"
    print(f"\n## {section}\n", flush=True)
    if not kept.exists():
        command = [sys.executable, "-m", f"benchmarks.speed.{section}"]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(output)
    print(kept.read_text(), end="", flush=True)
