"""Runs a script, or with -m a module, after installing the back end."""

import runpy
import sys
from pathlib import Path

from . import install

match sys.argv[1:]:
    case ["-m", module, *arguments]:
        sys.argv = [module, *arguments]
        install()
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    case [script, *arguments] if not script.startswith("-"):
        sys.argv = [script, *arguments]
        sys.path.insert(0, str(Path(script).resolve().parent))
        install()
        runpy.run_path(script, run_name="__main__")
    case _:
        sys.exit("usage: run SCRIPT [ARGUMENT...], or run -m MODULE [ARGUMENT...]")
