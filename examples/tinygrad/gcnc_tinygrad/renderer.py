"""Renders tinygrad's UOps as gcnc's IR text.

It asks tinygrad for the operations that its LLVM renderer asks for, so both get the same UOps, but for tensor cores.
"""

import math
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tinygrad.codegen.decomp.transcendental import xexp2, xlog2
from tinygrad.device import CompileError, Compiler
from tinygrad.dtype import AddrSpace, DType, dtypes
from tinygrad.helpers import Target, round_up
from tinygrad.renderer import Renderer
from tinygrad.renderer.cstyle import create_non_native_float_pats, pm_manual_bf16_cast
from tinygrad.uop.ops import GroupOp, Ops, PatternMatcher, UOp, UPat

from .bindings import GcncError, KernelCompiler

_BITWISE = {Ops.AND: "and", Ops.OR: "or", Ops.XOR: "xor"}
_INTEGER = _BITWISE | {Ops.ADD: "iadd", Ops.MUL: "imul", Ops.SHL: "shl", Ops.CMPEQ: "ieq"}
_UNSIGNED = _INTEGER | {Ops.CDIV: "udiv", Ops.CMOD: "urem", Ops.SHR: "lshr", Ops.CMPLT: "ult"}
_SIGNED = _INTEGER | {Ops.CDIV: "sdiv", Ops.CMOD: "srem", Ops.SHR: "ashr", Ops.CMPLT: "slt"}
_BOOL = _BITWISE | {Ops.ADD: "or", Ops.MUL: "and", Ops.CMPNE: "xor"}
_FLOAT = {Ops.ADD: "fadd", Ops.MUL: "fmul", Ops.FDIV: "fdiv", Ops.CMPLT: "flt", Ops.CMPEQ: "feq"} | {
    Ops.TRUNC: "ftrunc",
    Ops.SQRT: "fsqrt",
    Ops.EXP2: "fexp2",
    Ops.LOG2: "flog2",
}

_FLOAT_TYPES = {dtypes.half: "f16", dtypes.float: "f32", dtypes.double: "f64"}
_SHARED_ALIGNMENT = 16


def _type(dtype: DType) -> str:
    """A bfloat16 is only ever moved, so it is its bits."""
    return "bool" if dtype == dtypes.bool else _FLOAT_TYPES.get(dtype, f"i{8 * dtype.itemsize}")


def _constant(value: float, dtype: DType) -> str:
    if dtype == dtypes.bool:
        return "true" if value else "false"
    if dtype in _FLOAT_TYPES:
        quiet_nan = {2: "0x7e00", 4: "0x7fc00000", 8: "0x7ff8000000000000"}[dtype.itemsize]
        return f"{quiet_nan if math.isnan(value) else float(value)}:{_type(dtype)}"
    if dtype == dtypes.bfloat16:
        (bits,) = struct.unpack("I", struct.pack("f", value))
        value = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    digits = int(value) % (1 << 8 * dtype.itemsize)
    return str(digits) if dtype.itemsize == 4 else f"{digits}:{_type(dtype)}"


@dataclass(frozen=True)
class _Place:
    """Where an access goes. Its components follow each other."""

    space: AddrSpace | None
    base: str
    #: In bytes; for a private array, an index.
    offset: str = "0"
    start: int = 0
    flags: tuple[str, ...] = ()


class _Kernel:
    """The text of one kernel, as it is written."""

    def __init__(self, uops: list[UOp]) -> None:
        self.name = next((u.arg.function_name for u in uops if u.op is Ops.SINK and u.arg is not None), "kernel")
        self.written = {u.src[0].buf_uop for u in uops if u.op is Ops.STORE}
        self.lines: list[str] = []
        self.depth = 1
        self.values: dict[UOp, list[str]] = {}
        self.places: dict[UOp, _Place] = {}
        self.parameters: list[tuple[bool, int, str]] = []
        self.extents = {"g": [1, 1, 1], "l": [1, 1, 1]}
        self.shared_bytes = 0
        for u in uops:
            self.add(u)

    def text(self, lanes: int) -> str:
        # The runtime passes the buffers, and then the numbers.
        parameters = ", ".join(declaration for *_, declaration in sorted(self.parameters))
        head = [
            "gcnc-ir 1",
            "workgroup_size {}, {}, {}".format(*self.extents["l"]),
            "max_group_count {}, {}, {}".format(*self.extents["g"]),
            f"subgroup_size {lanes}",
            f"shared_bytes {self.shared_bytes}",
            "floats fuse_only, keep_denormals_32",
            f'fn @"{self.name}"({parameters}) {{',
        ]
        return "\n".join([*head, *self.lines, "}\n"])

    def line(self, text: str) -> None:
        self.depth -= text == "}"
        self.lines.append("  " * self.depth + text)
        self.depth += text.endswith("{")

    def emit(self, operation: str, *operands: str, ty: str = "") -> str:
        name = f"%{len(self.lines)}"
        self.line(f"{name}{ty and ': ' + ty} = {operation} {', '.join(operands)}".rstrip())
        return name

    def scalar(self, u: UOp) -> str:
        (value,) = self.values[u]
        return value

    def add(self, u: UOp) -> None:
        match u.op:
            case Ops.NOOP | Ops.GROUP | Ops.CONST | Ops.SINK:
                pass
            case Ops.AFTER if u.src[0] in self.places:
                self.places[u] = self.places[u.src[0]]
            case Ops.AFTER:
                self.values[u] = self.values.get(u.src[0], [])
            case Ops.PARAM:
                self.parameter(u)
            case Ops.BUFFER if u.addrspace == AddrSpace.LOCAL:
                self.places[u] = _Place(u.addrspace, "shared", start=round_up(self.shared_bytes, _SHARED_ALIGNMENT))
                self.shared_bytes = self.places[u].start + u.max_numel() * u.dtype.itemsize
            case Ops.BUFFER:
                self.places[u] = _Place(u.addrspace, self.emit(f"array({_type(u.dtype)}, {u.max_numel()})"))
            case Ops.SPECIAL if u.arg[0] in self.extents:
                kind, axis = u.arg[0], int(u.arg[-1])
                self.extents[kind][axis] = max(int(u.src[0].vmax), 1)
                self.values[u] = [self.emit(f"builtin({'group_id' if kind == 'g' else 'local_id'}, {'xyz'[axis]})")]
            case Ops.INDEX | Ops.SHRINK if u.src[0] in self.places:
                self.places[u] = self.index(u.src[0], u.src[1])
            case Ops.INDEX:
                self.values[u] = [self.values[u.src[0]][int(u.src[1].vmin)]]
            case Ops.STACK:
                self.values[u] = [self.scalar(part) for part in u.src]
            case Ops.LOAD:
                self.values[u] = self.load(u)
            case Ops.STORE:
                self.store(self.places[u.src[0]], self.values[u.src[1]], u.src[1].dtype)
            case Ops.BARRIER:
                self.line("barrier(execution, shared, device)")
            case Ops.IF:
                self.line(f"if {self.scalar(u.src[0])} {{")
            case Ops.ENDIF:
                self.line("}")
            case Ops.RANGE:
                self.begin_loop(u)
            case Ops.END:
                self.end_loop(*u.src[1:])
            case Ops.CAST if u.src[0].op is Ops.CONST:
                self.values[u] = [_constant(u.src[0].val, u.dtype)]
            case op if op in GroupOp.Elementwise:
                components = zip(*(self.values[source] for source in u.src), strict=True)
                self.values[u] = [self.arithmetic(u, *operands) for operands in components]
            case _:
                raise NotImplementedError(f"gcnc's renderer has no {u.op} {u.arg}")

    def parameter(self, u: UOp) -> None:
        name, is_number = f"%data{u.arg.slot}", u.addrspace == AddrSpace.ALU
        self.parameters.append((is_number, u.arg.slot, f"{name}: {_type(u.dtype) if is_number else 'address'}"))
        if is_number:
            self.values[u] = [name]
        else:
            flags = ("coherent", "volatile") if u.arg.volatile else () if u in self.written else ("read_only",)
            self.places[u] = _Place(u.addrspace, name, flags=flags)

    def index(self, buffer: UOp, index: UOp) -> _Place:
        whole, size = self.places[buffer], buffer.dtype.itemsize
        is_large = whole.space == AddrSpace.GLOBAL and buffer.max_numel() * size >= 1 << 31
        offset = self.cast(self.scalar(index), index.dtype, dtypes.int64 if is_large else dtypes.int32)
        if whole.space != AddrSpace.REG:
            offset = self.emit("shl", offset, str(size.bit_length() - 1))
        # Round padding, the index is a sum with a negative constant. A signed offset lets that into the instruction.
        signed = ("signed",) if whole.space == AddrSpace.GLOBAL and index.vmin < 0 else ()
        return _Place(whole.space, whole.base, offset, whole.start, whole.flags + signed)

    @staticmethod
    def access(operation: str, place: _Place, component: int, dtype: DType) -> str:
        if place.space == AddrSpace.REG:
            return f"{operation}_element(first {component})"
        return f"{operation}({', '.join([f'offset {place.start + component * dtype.itemsize}', *place.flags])})"

    def load(self, u: UOp) -> list[str]:
        place, values = self.places[u.src[0]], []
        stored = dtypes.uint8 if u.dtype == dtypes.bool and place.space != AddrSpace.REG else u.dtype
        if is_gated := len(u.src) == 3:
            self.line(f"if {self.scalar(u.src[2])} {{")
        for component in range(u.max_numel()):
            value = self.emit(self.access("load", place, component, stored), place.base, place.offset, ty=_type(stored))
            values.append(self.cast(value, stored, u.dtype))
        if not is_gated:
            return values
        self.line("}")
        return [self.emit("phi", *sides) for sides in zip(values, self.values[u.src[1]], strict=True)]

    def store(self, place: _Place, values: list[str], dtype: DType) -> None:
        stored = dtypes.uint8 if dtype == dtypes.bool and place.space != AddrSpace.REG else dtype
        for component, value in enumerate([self.cast(value, dtype, stored) for value in values]):
            self.line(f"{self.access('store', place, component, stored)} {place.base}, {place.offset}, {value}")

    def begin_loop(self, loop: UOp) -> None:
        label = f"loop{len(self.lines)}"
        self.line(f"loop ^{label} {{")
        self.values[loop] = [f"%{label}"]
        if loop.dtype != dtypes.void:
            self.line(f"%{label} = phi {_constant(0, loop.dtype)}, %{label}_next")
            goes_on = self.emit("ult", f"%{label}", self.scalar(loop.src[0]))
            self.line(f"break ^{label} if {self.emit('not', goes_on)}")

    def end_loop(self, loop: UOp, goes_on: UOp | None = None) -> None:
        counter = self.scalar(loop)
        if goes_on is None:
            self.line(f"{counter}_next = iadd {counter}, {_constant(1, loop.dtype)}")
        else:
            self.line(f"break ^{counter[1:]} if {self.emit('not', self.scalar(goes_on))}")
        self.line("}")

    def cast(self, value: str, source: DType, wanted: DType) -> str:
        if _type(source) == _type(wanted):
            return value
        if source == dtypes.bool:
            return self.emit("select", value, _constant(1, wanted), _constant(0, wanted))
        if wanted == dtypes.bool:
            return self.emit("not", self.emit("feq" if source in _FLOAT_TYPES else "ieq", value, _constant(0, source)))
        if source in _FLOAT_TYPES:
            operation = "fconvert" if wanted in _FLOAT_TYPES else "ftou" if wanted in dtypes.uints else "ftos"
        elif source in dtypes.uints:
            operation = "utof" if wanted in _FLOAT_TYPES else "zext"
        else:
            operation = "stof" if wanted in _FLOAT_TYPES else "sext"
        return self.emit(operation, value, ty=_type(wanted))

    def arithmetic(self, u: UOp, *operands: str) -> str:
        dtype = u.src[0].dtype
        names = _SIGNED if dtype in dtypes.sints else _UNSIGNED if dtype in dtypes.uints else _FLOAT
        match u.op:
            case Ops.CAST:
                return self.cast(operands[0], dtype, u.dtype)
            case Ops.BITCAST if dtypes.bool in (dtype, u.dtype):
                return self.cast(operands[0], dtype, u.dtype)
            case Ops.BITCAST:
                return self.emit("bitcast", *operands, ty=_type(u.dtype))
            case Ops.WHERE:
                return self.emit("select", *operands)
            case Ops.CMPEQ if dtype == dtypes.bool:
                return self.emit("not", self.emit("xor", *operands))
            case Ops.CMPLT if dtype == dtypes.bool:
                return self.emit("and", self.emit("not", operands[0]), operands[1])
            case _ if dtype == dtypes.bool:
                return self.emit(_BOOL[u.op], *operands)
            case Ops.CMPNE:
                return self.emit("not", self.emit(names[Ops.CMPEQ], *operands))
            case Ops.SHL | Ops.SHR:
                return self.emit(names[u.op], operands[0], self.cast(operands[1], u.src[1].dtype, dtypes.uint32))
            case Ops.FDIV if dtype == dtypes.float:
                # As with the flags that tinygrad gives LLVM, a divisor need not be scaled round the denormals.
                if u.src[1].op is Ops.SQRT:
                    return self.emit("fmul", operands[0], self.emit("roughrsq", self.scalar(u.src[1].src[0])))
                return self.emit("fmul", operands[0], self.emit("roughrcp", operands[1]))
            case _:
                return self.emit(names[u.op], *operands)


class GCNCCompiler(Compiler):
    """It needs no cache on disk, where a look-up would take as long as compiling."""

    def __init__(self, chip: str) -> None:
        super().__init__()
        self._compiler = KernelCompiler(chip)

    def compile(self, src: str) -> bytes:
        try:
            return self._compiler.compile(src)
        except GcncError as error:
            raise CompileError(str(error)) from error


class GCNCRenderer(Renderer):
    shared_max = 65536
    global_max = (2**31 - 1, 2**16 - 1, 2**16 - 1)
    global_prod_max = (2**32 - 1,) * 3
    # tinygrad reads only the keys, and expands the operations that are not among them.
    code_for_op: dict[Ops, Callable[..., Any]] = dict.fromkeys([*_SIGNED, *_FLOAT, Ops.CMPNE], str)
    extra_matcher = (
        create_non_native_float_pats((dtypes.bfloat16,))
        + pm_manual_bf16_cast
        + PatternMatcher(
            [
                (UPat(Ops.LOG2, dtypes.double, src=(UPat.var("d"),)), xlog2),
                (UPat(Ops.EXP2, dtypes.double, src=(UPat.var("d"),)), xexp2),
            ]
        )
    )

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.compiler = GCNCCompiler(target.arch)

    def supported_dtypes(self) -> set[DType]:
        return super().supported_dtypes() - set(dtypes.fp8s)

    def render(self, uops: list[UOp]) -> str:
        # RDNA's chips have four digits. There tinygrad's other compilers use waves of 32.
        return _Kernel(uops).text(lanes=32 if re.match(r"gfx1\d{3}", self.target.arch) else 64)
