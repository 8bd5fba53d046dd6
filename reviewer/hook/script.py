"""The shell script that starts the review of a push."""

import os
import shlex
import sys
from pathlib import Path

KEPT = "pre-push.before-reviewer"
# The refs come on stdin. This copies them to descriptor 9, so that the rest of a hook still finds them.
KEEP_INPUT = 'refs=$(mktemp); cat >"$refs"; exec <"$refs" 9<"$refs"; rm "$refs"'
_OURS = "# Written by `reviewer hook install`"
# -P keeps the pushed code off the import path. Stdout is git's own, which `git push --porcelain` needs clean.
_SCRIPT = """\
#!/bin/sh
{ours} (format 1). `reviewer hook uninstall` removes it.
refs=$(cat)
feed() {{ [ -z "$refs" ] || printf '%s\\n' "$refs"; }}
kept="$(dirname "$0")/{kept}"
if [ -x "$kept" ]; then
    feed | {run_kept} "$@" || exit
fi
python={python}
if [ -x "$python" ]; then
    feed | "$python" -P -m reviewer hook run -- "$@" >&2
elif command -v reviewer >/dev/null; then
    feed | reviewer hook run -- "$@" >&2
else
    echo "WARNING: this push was NOT reviewed: reviewer is gone. Install it again, or delete $0." >&2
    [ "$REVIEWER_ON_INCOMPLETE" != fail ]
fi
"""


def write_script(path: Path, run_kept: str = '"$kept"') -> None:
    """Writes the script. `run_kept` is the command that runs an earlier hook beside it, if there is one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.fsencode(_SCRIPT.format(ours=_OURS, kept=KEPT, run_kept=run_kept, python=quoted_python())))
    path.chmod(0o755)


def is_ours(path: Path) -> bool:
    return _OURS.encode() in content(path)


def content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def quoted_python() -> str:
    return shlex.quote(Path(sys.executable).as_posix())
