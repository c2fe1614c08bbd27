"""Several clients for one memory."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import fifo, wiring
from amaranth.lib.wiring import In, Out

from .words import Words

READS_IN_FLIGHT = 16


class Arbiter(wiring.Component):
    """The host goes first, a cycle after it asks. The GPU's accesses take no longer.

    With `has_video`, that client goes before both, and keeps the memory for as long as it reads.
    """

    host: wiring.PureInterface
    gpu: wiring.PureInterface
    video: wiring.PureInterface
    memory: wiring.PureInterface

    def __init__(self, words: Words, has_video: bool = False) -> None:
        self._has_video, port = has_video, words.port
        video = {"video": In(port)} if has_video else {}
        super().__init__({"host": In(port), "gpu": In(port), **video, "memory": Out(port)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        host, gpu, access, word = self.host, self.gpu, self.memory.access, self.memory.word
        readers = fifo.SyncFIFO(width=1 + self._has_video, depth=READS_IN_FLIGHT)
        m.submodules.readers = readers
        from_host, has_room = Signal(), access.ready & readers.w_rdy
        m.d.sync += from_host.eq(host.access.valid & ~host.access.ready)
        m.d.comb += [
            access.valid.eq((from_host | gpu.access.valid) & readers.w_rdy),
            access.payload.eq(Mux(from_host, host.access.payload, gpu.access.payload)),
            host.access.ready.eq(has_room & from_host),
            gpu.access.ready.eq(has_room & ~from_host),
            readers.w_en.eq(access.valid & access.ready & ~access.payload.write),
            readers.w_data.eq(from_host),
            readers.r_en.eq(word.valid),
            host.word.valid.eq(word.valid & readers.r_data),
            gpu.word.valid.eq(word.valid & ~readers.r_data),
            host.word.payload.eq(word.payload),
            gpu.word.payload.eq(word.payload),
        ]
        if self._has_video:
            self._put_video_first(m, readers)
        return m

    def _put_video_first(self, m: Module, readers: fifo.SyncFIFO) -> None:
        """Overrides the choice between the other two."""
        video, access, word = self.video, self.memory.access, self.memory.word
        from_video = Signal()
        m.d.sync += from_video.eq(video.access.valid)
        m.d.comb += [readers.w_data[1].eq(from_video), video.word.payload.eq(word.payload)]
        with m.If(from_video):
            m.d.comb += [
                access.valid.eq(video.access.valid & readers.w_rdy),
                access.payload.address.eq(video.access.payload.address),
                access.payload.write.eq(0),
                video.access.ready.eq(access.ready & readers.w_rdy),
                self.host.access.ready.eq(0),
                self.gpu.access.ready.eq(0),
            ]
        with m.If(readers.r_data[1]):
            m.d.comb += [
                video.word.valid.eq(word.valid),
                self.host.word.valid.eq(0),
                self.gpu.word.valid.eq(0),
            ]
