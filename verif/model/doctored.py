"""The real RTL of `tiny`, whose reports are doctored as a bug would change them."""

import numpy as np

from eddy.sim.native import NativeTransport
from eddy_arch import Config
from eddy_arch.registers import Register, Status
from eddy_arch.trace import HEADER_WORDS, channels

TINY = Config.preset("tiny")


class Doctored(NativeTransport):
    """Holds the trace back until the launch is over, and then passes it through `doctor`."""

    def __init__(self):
        super().__init__(TINY, trace=True)
        self.doctor, self.registers = None, {}

    def read_register(self, address):
        return self.registers.get(address, super().read_register(address))

    def take_trace(self):
        if self.doctor and super().read_register(Register.STATUS) & Status.BUSY:
            return np.empty((0, 0), np.uint32)
        rows = super().take_trace()
        if self.doctor and len(rows):
            doctor, self.doctor = self.doctor, None
            doctor(trace := Trace(rows))
            return np.array(trace.rows, np.uint32)
        return rows


class Trace:
    def __init__(self, rows):
        self.rows = rows.tolist()

    def find(self, channel, **fields):
        """The indices of the rows of a channel that have these values."""
        wanted = {column(channel, name): value for name, value in fields.items()}
        return [
            at
            for at, row in enumerate(self.rows)
            if channels(TINY)[row[2]] is channel and all(row[c] == wanted[c] for c in wanted)
        ]

    def flip(self, channel, name, bits, which=0, lane=0, **fields):
        self.rows[self.find(channel, **fields)[which]][column(channel, name) + lane] ^= bits

    def drop(self, channel, which=-1, **fields):
        del self.rows[self.find(channel, **fields)[which]]

    def repeat(self, channel, **fields):
        self.rows.append(self.rows[self.find(channel, **fields)[0]])

    def move(self, at, before):
        self.rows.insert(before, self.rows.pop(at))


def column(channel, name):
    if name in channel.fields:
        return HEADER_WORDS + channel.fields.index(name)
    return HEADER_WORDS + len(channel.fields) + channel.lane_fields.index(name) * TINY.lanes
