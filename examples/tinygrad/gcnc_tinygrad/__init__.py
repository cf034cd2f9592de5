"""A back end for tinygrad 0.14.0 that compiles with gcnc. Call `install` before the first tensor is made."""

import sys

from tinygrad import Device
from tinygrad.helpers import DEV

from . import device
from .renderer import GCNCRenderer


def install() -> None:
    """Adds the device GCNC. If DEV names tinygrad's own AMD device, gcnc becomes that one's first compiler."""
    # tinygrad looks for the device NAME in this module.
    sys.modules["tinygrad.runtime.ops_gcnc"] = device
    if DEV.device == "AMD":
        Device["AMD"].renderers.insert(0, GCNCRenderer)
