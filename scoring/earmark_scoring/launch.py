"""Start a script of a release's evaluation/ folder, with the copies of Earmark that lie there."""

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import NoReturn

PACKAGE = "shipped_evaluation"
SHARED = "_shared"


def launch(script: str) -> NoReturn:
    """Import a script as part of its folder's package, and run its `main`."""
    # Not resolved: in a Hub cache each file is a link into a flat store of blobs.
    path = Path(script).absolute()
    # A __pycache__ folder would be an extra file in the release.
    sys.dont_write_bytecode = True
    # Our module names must not hide those that numpy, scipy or an agent imports.
    others = [entry for entry in sys.path if Path(entry) != path.resolve().parent]
    sys.path[:] = [str(path.with_name(SHARED)), *others]
    sys.modules[PACKAGE] = ModuleType(PACKAGE)
    sys.modules[PACKAGE].__path__ = [str(path.parent)]
    _forget_earmark()
    try:
        entry = importlib.import_module(f"{PACKAGE}.{path.stem}")
    except ModuleNotFoundError as error:
        needs = path.with_name("requirements.txt")
        print(f"error: {error}; run: pip install -r {needs}", file=sys.stderr)
        sys.exit(2)
    # A user's agent may import the installed Earmark, which these few modules must not hide.
    sys.path[:] = others
    _forget_earmark()
    sys.exit(entry.main(sys.argv[1:]))


def _forget_earmark() -> None:
    for name in [name for name in sys.modules if name.startswith("earmark_")]:
        del sys.modules[name]
