"""Start an entry script as part of this package, wherever the folder lies."""

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import NoReturn

PACKAGE = "shipped_evaluation"


def launch(script: str) -> NoReturn:
    # Not resolved: in a Hub cache each file is a link into a flat store of blobs.
    path = Path(script).absolute()
    # A __pycache__ folder would be an extra file in the release.
    sys.dont_write_bytecode = True
    # Our module names must not hide those that numpy, scipy or an agent imports.
    sys.path[:] = [entry for entry in sys.path if Path(entry) != path.resolve().parent]
    spec = importlib.util.spec_from_file_location(PACKAGE, path.with_name("__init__.py"))
    if spec is None:
        raise ImportError(f"{path.parent} is not a package")
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    try:
        entry = importlib.import_module(f"{PACKAGE}.{path.stem}")
    except ModuleNotFoundError as error:
        needs = path.with_name("requirements.txt")
        print(f"error: {error}; run: pip install -r {needs}", file=sys.stderr)
        sys.exit(2)
    sys.exit(entry.main(sys.argv[1:]))
