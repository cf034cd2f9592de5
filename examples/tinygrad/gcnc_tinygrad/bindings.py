"""gcnc's C library, which GCNC_LIBRARY names: the compiler, and the simulated GPU."""

import ctypes
import functools
import os
import weakref
from collections.abc import Iterator, Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p
from itertools import count

ABI_AMDHSA = 2


class GcncError(RuntimeError):
    """An error that the library returned."""


class _Launch(ctypes.Structure):
    _fields_ = (
        ("object", c_char_p),
        ("object_size", c_size_t),
        ("arguments", c_char_p),
        ("arguments_size", c_size_t),
        ("groups", c_uint32 * 3),
        ("group_size", c_uint32 * 3),
        ("name", c_char_p),
    )


# Each function's result, and then its parameters.
_SIGNATURES = {
    "error_message": (c_char_p, c_void_p),
    "error_free": (None, c_void_p),
    "options_new": (c_void_p, c_char_p),
    "options_set_abi": (None, c_void_p, c_uint32),
    "options_free": (None, c_void_p),
    "compiler_new": (c_void_p,),
    "compiler_free": (None, c_void_p),
    "compile": (c_void_p, c_void_p, c_void_p, c_char_p, c_size_t, POINTER(c_void_p)),
    "shader_object": (c_void_p, c_void_p, POINTER(c_size_t)),
    "shader_free": (None, c_void_p),
    "device_new": (c_void_p, c_void_p, c_bool, POINTER(c_void_p)),
    "device_allocate": (c_void_p, c_void_p, c_uint64, POINTER(c_uint64)),
    "device_release": (c_void_p, c_void_p, c_uint64),
    "device_write": (c_void_p, c_void_p, c_uint64, c_char_p, c_size_t),
    "device_read": (c_void_p, c_void_p, c_uint64, c_void_p, c_size_t),
    "device_launch": (c_void_p, c_void_p, POINTER(_Launch)),
    "device_warning": (c_char_p, c_void_p, c_size_t),
}


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(os.environ.get("GCNC_LIBRARY", "libgcnc.so"))
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(library, f"gcnc_{name}")
        function.restype, function.argtypes = result, parameters
    return library


def _check(error: int | None) -> None:
    if error:
        message = _library().gcnc_error_message(error).decode()
        _library().gcnc_error_free(error)
        raise GcncError(message)


class KernelCompiler:
    """Compiles IR text to HSA code objects for one chip."""

    def __init__(self, chip: str) -> None:
        library = _library()
        self._options, self._compiler = library.gcnc_options_new(chip.encode()), library.gcnc_compiler_new()
        weakref.finalize(self, library.gcnc_options_free, self._options)
        weakref.finalize(self, library.gcnc_compiler_free, self._compiler)
        library.gcnc_options_set_abi(self._options, ABI_AMDHSA)

    def compile(self, source: str) -> bytes:
        library, text, shader, size = _library(), source.encode(), c_void_p(), c_size_t()
        _check(library.gcnc_compile(self._compiler, self._options, text, len(text), byref(shader)))
        code_object = ctypes.string_at(library.gcnc_shader_object(shader, byref(size)), size.value)
        library.gcnc_shader_free(shader)
        return code_object


class Simulator:
    """A simulated GPU. It lives as long as the process, since tinygrad frees buffers until the very end."""

    def __init__(self, chip: str, strict: bool) -> None:
        self._library, self._device = _library(), c_void_p()
        options = self._library.gcnc_options_new(chip.encode())
        error = self._library.gcnc_device_new(options, strict, byref(self._device))
        self._library.gcnc_options_free(options)
        _check(error)

    def allocate(self, size: int) -> int:
        address = c_uint64()
        _check(self._library.gcnc_device_allocate(self._device, size, byref(address)))
        return address.value

    def release(self, address: int) -> None:
        _check(self._library.gcnc_device_release(self._device, address))

    def write(self, address: int, data: bytes) -> None:
        _check(self._library.gcnc_device_write(self._device, address, data, len(data)))

    def read(self, address: int, into: memoryview) -> None:
        place = (ctypes.c_char * into.nbytes).from_buffer(into)
        _check(self._library.gcnc_device_read(self._device, address, place, into.nbytes))

    def launch(self, code_object: bytes, groups: Sequence[int], group_size: Sequence[int], arguments: bytes) -> None:
        launch = _Launch(code_object, len(code_object), arguments, len(arguments), tuple(groups), tuple(group_size))
        _check(self._library.gcnc_device_launch(self._device, byref(launch)))

    def warnings(self) -> Iterator[str]:
        """What the last launch found suspect."""
        for number in count():
            if (warning := self._library.gcnc_device_warning(self._device, number)) is None:
                return
            yield warning.decode()
