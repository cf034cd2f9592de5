"""Runs tinygrad's test_ops.py on the default device, and keeps its kernels for compare.py. It needs torch.

A second run takes the kernels as tinygrad lowered them before, whatever the chip, and only the tests that did not pass.
"""

import argparse
import hashlib
import importlib
import pickle
import signal
import sys
import time
import unittest
from collections import Counter
from dataclasses import replace
from pathlib import Path

import tinygrad.codegen
from tinygrad import Context, Device
from tinygrad.helpers import DEV
from tinygrad.renderer import Renderer
from tinygrad.uop.ops import Ops, UOp

from gcnc_tinygrad.renderer import GCNCRenderer


class TooSlow(BaseException):
    """It is no Exception, so that no test catches it."""


def keep_kernels(folder: Path) -> None:
    lower = tinygrad.codegen.do_to_program

    def lower_once(ast: UOp, renderer: Renderer) -> UOp:
        if not isinstance(renderer, GCNCRenderer):
            return lower(ast, renderer)
        settings = [variable.value for variable in tinygrad.codegen.to_program_config]
        path = folder / f"{hashlib.sha256(ast.key + repr(settings).encode()).hexdigest()[:16]}.pickle"
        if path.exists():
            _, sources, info = pickle.loads(path.read_bytes())
            return lower(UOp(Ops.PROGRAM, src=sources, arg=replace(info, target=renderer.target)), renderer)
        program: UOp = lower(ast, renderer)
        # The UOps come first and in order, so that pickle does not recurse through the graph.
        partial = path.with_suffix(f".{time.monotonic_ns()}")
        partial.write_bytes(pickle.dumps((program.src[1].src, program.src[:2], program.arg)))
        partial.replace(path)
        return program

    tinygrad.codegen.do_to_program = lower_once


def run(test: unittest.TestCase, seconds: int) -> tuple[str, str]:
    """The outcome, and its reason. A kernel that is running at the time limit goes on to its end."""

    def stop(*_: object) -> None:
        raise TooSlow

    result = unittest.TestResult()
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    test.run(result)
    signal.setitimer(signal.ITIMER_PROF, 0)
    for _, trace in result.errors + result.failures:
        return ("slow", "") if TooSlow.__name__ in trace else ("failed", trace)
    if result.unexpectedSuccesses:
        return "failed", "it was expected to fail"
    return ("skipped", result.skipped[0][1]) if result.skipped else ("passed", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a checkout of tinygrad, for its tests")
    parser.add_argument("folder", type=Path, help="where the kernels and the outcomes are kept")
    parser.add_argument("names", nargs="*", help="run just these tests, such as test_add, even if they have passed")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each Nth test")
    parser.add_argument("--first", type=int, default=0, metavar="N", help="start at the Nth")
    parser.add_argument("--seconds", type=int, default=600, help="the most CPU time of one test")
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
        if arguments.names or outcomes.get(name) != "passed":
            start = time.process_time()
            outcomes[name], reason = run(test, arguments.seconds)
            with log.open("a") as file:
                print(line := f"{name} {outcomes[name]} {time.process_time() - start:.1f} s", file=file)
            print(line, reason, flush=True)
        taken[outcomes[name]] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in taken.most_common()))
    sys.exit(bool(taken["failed"] or taken["slow"]))


if __name__ == "__main__":
    # Other processes would lower kernels without keeping them.
    with Context(PARALLEL=0):
        main()
