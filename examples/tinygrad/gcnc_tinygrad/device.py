"""The device GCNC, which launches kernels in gcnc's simulator."""

import os
import struct
import time
import warnings
from typing import Any

from tinygrad.device import Allocator, BufferSpec, Compiled, Program, TinyELF

from .bindings import Simulator
from .renderer import GCNCRenderer

_ADDRESS_BYTES = 8


class GCNCAllocator(Allocator["GCNCDevice"]):
    """A buffer is its address."""

    def _alloc(self, size: int, options: BufferSpec) -> int:
        return self.dev.simulator.allocate(size)

    def _free(self, opaque: int, options: BufferSpec) -> None:
        self.dev.simulator.release(opaque)

    def _copyin(self, dest: int, src: memoryview) -> None:
        self.dev.simulator.write(dest, src.tobytes())

    def _copyout(self, dest: memoryview, src: int) -> None:
        self.dev.simulator.read(src, dest)

    def _offset(self, buf: int, size: int, offset: int) -> int:
        return buf + offset


class GCNCProgram(Program["GCNCDevice"]):
    def __init__(self, dev: "GCNCDevice", obj: TinyELF) -> None:
        self.simulator, self.elf = dev.simulator, obj

    def __call__(
        self,
        *bufs: int,
        global_size: tuple[int, int, int] = (1, 1, 1),
        local_size: tuple[int, int, int] = (1, 1, 1),
        vals: tuple[int, ...] = (),
        wait: bool = False,
        **_: Any,
    ) -> float:
        numbers = TinyELF.iter_sig(self.elf.signature[len(bufs) :], _ADDRESS_BYTES * len(bufs))
        arguments = struct.pack(f"<{len(bufs)}Q", *bufs)
        for value, (offset, dtype) in zip(vals, numbers, strict=True):
            arguments = arguments.ljust(offset, b"\0") + struct.pack(f"<{dtype.fmt}", value)
        start = time.perf_counter()
        self.simulator.launch(self.elf.lib, global_size, local_size, arguments)
        for warning in self.simulator.warnings():
            warnings.warn(f"{self.elf.name}: {warning}", RuntimeWarning, stacklevel=1)
        return time.perf_counter() - start


class GCNCDevice(Compiled):
    """GCNC_TARGET names its chip. With GCNC_STRICT=1, a race or the use of an undefined value is an error."""

    def __init__(self, device: str) -> None:
        chip = os.environ.get("GCNC_TARGET", "gfx1100")
        self.simulator = Simulator(chip, strict=os.environ.get("GCNC_STRICT") == "1")
        super().__init__(device, GCNCAllocator(self), [GCNCRenderer], GCNCProgram, arch=chip)
