"""Runs tinygrad's test_ops.py on the default device, and keeps its kernels for compare.py. It needs torch.

A second run takes the kernels as tinygrad lowered them before, whatever the chip. It leaves out the tests that the
log of that device and chip has as passed or slow.
"""

import argparse
import hashlib
import importlib
import os
import pickle
import sys
import threading
import time
import unittest
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import tinygrad.codegen
from tinygrad import Context, Device
from tinygrad.helpers import DEV
from tinygrad.renderer import Renderer
from tinygrad.uop.ops import Ops, UOp

from gcnc_tinygrad.renderer import GCNCRenderer


def keep_kernels(folder: Path) -> None:
    lower: Callable[[UOp, Renderer], UOp] = tinygrad.codegen.do_to_program

    def lower_once(ast: UOp, renderer: Renderer) -> UOp:
        if not isinstance(renderer, GCNCRenderer):
            return lower(ast, renderer)
        settings = [variable.value for variable in tinygrad.codegen.to_program_config]
        path = folder / f"{hashlib.sha256(ast.key + repr(settings).encode()).hexdigest()[:16]}.pickle"
        if path.exists():
            _, sources, info = pickle.loads(path.read_bytes())
            return lower(UOp(Ops.PROGRAM, src=sources, arg=replace(info, target=renderer.target)), renderer)
        program = lower(ast, renderer)
        # The UOps come first and in order, so that pickle does not recurse through the graph.
        partial = path.with_suffix(f".{time.monotonic_ns()}")
        partial.write_bytes(pickle.dumps((program.src[1].src, program.src[:2], program.arg)))
        partial.replace(path)
        return program

    tinygrad.codegen.do_to_program = lower_once


def watch(log: Path, name: str, seconds: int, is_done: threading.Event) -> None:
    """Nothing interrupts the simulator, so after a test that takes too long the process starts anew."""
    start = time.process_time()
    while not is_done.wait(1):
        if time.process_time() - start > seconds:
            note(log, name, "slow", start)
            os.execv(sys.executable, sys.orig_argv)


def note(log: Path, name: str, outcome: str, start: float) -> None:
    with log.open("a") as file:
        for sink in (file, sys.stdout):
            print(f"{name} {outcome} {time.process_time() - start:.1f} s", file=sink, flush=True)


def run(test: unittest.TestCase) -> tuple[str, str]:
    """The outcome, and its reason."""
    result = unittest.TestResult()
    test.run(result)
    for _, trace in result.errors + result.failures:
        return "failed", trace
    if result.unexpectedSuccesses:
        return "failed", "it was expected to fail"
    return ("skipped", result.skipped[0][1]) if result.skipped else ("passed", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a checkout of tinygrad, for its tests")
    parser.add_argument("folder", type=Path, help="where the kernels and the outcomes are kept")
    parser.add_argument("names", nargs="*", help="run just these tests, such as test_add")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each Nth test")
    parser.add_argument("--first", type=int, default=0, metavar="N", help="start at the Nth")
    parser.add_argument("--seconds", type=int, default=300, help="the most CPU time of one test")
    arguments = parser.parse_args()

    (kernels := arguments.folder / "kernels").mkdir(parents=True, exist_ok=True)
    keep_kernels(kernels)
    renderer = Device.default.renderer
    if not isinstance(renderer, GCNCRenderer):
        sys.exit(f"{DEV} does not compile with gcnc")
    log = arguments.folder / f"{Device.DEFAULT}-{renderer.target.arch}.txt"
    log.touch()
    outcomes = dict(line.split()[:2] for line in log.read_text().splitlines())

    # Python has a package `test` of its own. tinygrad itself has been imported, from the release.
    sys.path.insert(0, str(arguments.repository))
    suites = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module("test.backend.test_ops"))
    tests = [test for suite in suites if isinstance(suite, unittest.TestSuite) for test in suite]
    taken: Counter[str] = Counter()
    for test in tests[arguments.first :: arguments.every]:
        assert isinstance(test, unittest.TestCase)
        name = test.id().split(".", 3)[-1]
        if arguments.names and name.split(".")[-1] not in arguments.names:
            continue
        if outcomes.get(name) not in ("passed", "slow"):
            start, is_done = time.process_time(), threading.Event()
            threading.Thread(target=watch, args=(log, name, arguments.seconds, is_done), daemon=True).start()
            outcomes[name], reason = run(test)
            is_done.set()
            note(log, name, outcomes[name], start)
            if reason:
                print(reason, flush=True)
        taken[outcomes[name]] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in taken.most_common()))
    sys.exit(bool(taken["failed"] or taken["slow"]))


if __name__ == "__main__":
    # Other processes would lower kernels without keeping them.
    with Context(PARALLEL=0):
        main()
