"""Compares gcnc with LLVM 22 on the kernels that check_ops.py has kept: instructions, and the time to compile.

Each compiler gets the same UOps as text from its own renderer, and gives an object, within this process. LLVM runs as
tinygrad runs it, but without verifying after each pass. llvm-objdump counts the instructions of both.
"""

import argparse
import ctypes
import hashlib
import json
import os
import pickle
import re
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tinygrad.device import Compiler
from tinygrad.helpers import Target
from tinygrad.renderer.llvmir import AMDLLVMRenderer

from gcnc_tinygrad.renderer import GCNCRenderer

LLVM_MAJOR = 22


@dataclass
class Measure:
    instructions: int
    seconds: float


def llvm_renderer(target: Target) -> AMDLLVMRenderer:
    folder = subprocess.check_output([f"llvm-config-{LLVM_MAJOR}", "--libdir"], text=True).strip()
    os.environ.setdefault("LLVM_PATH", str(next(Path(folder).glob("libLLVM*.so*")).resolve()))
    from tinygrad.runtime.autogen import llvm  # It loads that library.
    from tinygrad.runtime.support.compiler_llvm import LLVMCompiler

    major = ctypes.c_uint()
    llvm.LLVMGetVersion(ctypes.byref(major), None, None)
    if major.value != LLVM_MAJOR:
        sys.exit(f"tinygrad has loaded LLVM {major.value}; set LLVM_PATH")
    renderer = AMDLLVMRenderer(target)
    assert isinstance(renderer.compiler, LLVMCompiler)
    llvm.LLVMPassBuilderOptionsSetVerifyEach(renderer.compiler.pbo, False)
    return renderer


def count_instructions(paths: list[Path], chip: str) -> list[int]:
    """All up to the last s_endpgm or branch count, waits and delays too. The padding after that does not."""
    counts = []
    for start in range(0, len(paths), 500):
        command = [f"llvm-objdump-{LLVM_MAJOR}", "-d", f"--mcpu={chip}", *map(str, paths[start : start + 500])]
        for listing in subprocess.check_output(command, text=True).split("file format")[1:]:
            names = re.findall(r"^\t([a-z]\w+)", listing, re.MULTILINE)
            counts.append(max(at + 1 for at, name in enumerate(names) if name in ("s_endpgm", "s_branch")))
    return counts


def measure(compiler: Compiler, sources: dict[str, str], folder: Path, chip: str) -> dict[str, Measure]:
    """Compiles each source once, and leaves it in `folder` with its object."""
    folder.mkdir(parents=True, exist_ok=True)
    objects, seconds = [], []
    for source in sources.values():
        start = time.thread_time()
        objects.append(compiler.compile(source))
        seconds.append(time.thread_time() - start)
    for (name, source), code_object in zip(sources.items(), objects, strict=True):
        (folder / f"{name}.txt").write_text(source)
        (folder / f"{name}.o").write_bytes(code_object)
    counts = count_instructions([folder / f"{name}.o" for name in sources], chip)
    return {name: Measure(*figures) for name, *figures in zip(sources, counts, seconds, strict=True)}  # type: ignore[arg-type]


def report(ours: dict[str, Measure], theirs: dict[str, Measure], worst: int) -> None:
    ratios = {name: ours[name].instructions / theirs[name].instructions for name in ours}
    for name in sorted(ratios, key=lambda name: -ratios[name])[:worst]:
        print(f"{ratios[name]:5.2f} {ours[name].instructions:6} {theirs[name].instructions:6}  {name}")
    instructions = [sum(side[name].instructions for name in ours) for side in (ours, theirs)]
    seconds = [sum(side[name].seconds for name in ours) for side in (ours, theirs)]
    print(f"kernels: {len(ours)}")
    print(f"instructions: {instructions[0]} against {instructions[1]}, {instructions[0] / instructions[1]:.3f}")
    print(f"  geometric mean {statistics.geometric_mean(ratios.values()):.3f}, worst {max(ratios.values()):.2f}")
    print("  " + ", ".join(f"{sum(it > bound for it in ratios.values())} above {bound}" for bound in (1, 1.5, 2)))
    print(f"CPU time: {seconds[0]:.3f} s against {seconds[1]:.3f} s, {seconds[0] / seconds[1]:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the one that check_ops.py was given")
    parser.add_argument("--target", default=os.environ.get("GCNC_TARGET", "gfx1100"))
    parser.add_argument("--worst", type=int, default=10, metavar="N", help="list the N with the highest ratio")
    parser.add_argument("--reuse", action="store_true", help="take LLVM's figures from an earlier run")
    arguments = parser.parse_args()
    chip, folder = arguments.target, arguments.folder / arguments.target
    gcnc, llvm = GCNCRenderer(Target("GCNC", arch=chip)), llvm_renderer(Target("AMD", arch=chip))

    # Kernels that come to the same text count once.
    our_sources, their_sources = {}, {}
    for path in sorted((arguments.folder / "kernels").glob("*.pickle")):
        uops, _, info = pickle.loads(path.read_bytes())
        source = llvm.render(list(uops))
        name = f"{info.function_name[:40]}-{hashlib.sha256(source.encode()).hexdigest()[:8]}"
        our_sources[name], their_sources[name] = gcnc.render(list(uops)), source

    kept = folder / "llvm.json"
    earlier = json.loads(kept.read_text()) if arguments.reuse and kept.exists() else {}
    theirs = {name: Measure(**figures) for name, figures in earlier.items()}
    missing = {name: source for name, source in their_sources.items() if name not in theirs}
    theirs |= measure(llvm.compiler, missing, folder / "llvm", chip)
    kept.write_text(json.dumps({name: vars(figures) for name, figures in theirs.items()}))
    report(measure(gcnc.compiler, our_sources, folder / "gcnc", chip), theirs, arguments.worst)


if __name__ == "__main__":
    main()
