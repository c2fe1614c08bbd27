"""What a debugger hears of a launch, each thing just before it happens."""

from typing import Protocol

from .decode import Decoded
from .launch import Block
from .warp import Place, Warp


class Observer(Protocol):
    def warp_starts(self, warp: Warp, block: Block, index: int) -> None: ...

    def warp_issues(self, warp: Warp, place: Place, mask: int, decoded: Decoded | None) -> None: ...

    def host_writes(self, offset: int, data: bytes) -> None: ...

    def page_changes(self, page: int) -> None: ...
