"""Queries: how many fragments passed their tests, and the GPU's time."""

from collections.abc import Iterator

from .codes import QueryResult, QueryType, Result, known, refuse_if, require
from .commands import Run, command
from .devices import Device
from .entry import created, entry
from .layouts import Record
from .memory import Buffer
from .session import Object, Session

_MOST_QUERIES = 1 << 20


@created
class QueryPool(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        kind, self._count = known(QueryType, info.queryType), info.queryCount
        refuse_if(kind is QueryType.PIPELINE_STATISTICS, "pipelineStatisticsQuery")
        require(self._count <= _MOST_QUERIES, f"a pool may have {_MOST_QUERIES:,} queries")
        self.results: dict[int, int] = {}
        """Those that are available."""

    def numbers(self, first: int, count: int = 1) -> range:
        fits = first + count <= self._count
        require(fits, f"a pool of {self._count} queries has no {count} from number {first} on")
        return range(first, first + count)

    def has(self, numbers: range) -> bool:
        return all(each in self.results for each in numbers)

    def answers(self, numbers: range, stride: int, flags: int) -> Iterator[tuple[int, bytes]]:
        """Each number that is to be stored, with its offset."""
        size = 8 if flags & QueryResult.WIDE else 4
        for place, number in enumerate(numbers):
            is_available, value = number in self.results, self.results.get(number, 0)
            if is_available or flags & QueryResult.PARTIAL:
                yield place * stride, value.to_bytes(8, "little")[:size]
            if flags & QueryResult.WITH_AVAILABILITY:
                yield place * stride + size, is_available.to_bytes(size, "little")


@entry("vkGetQueryPoolResults", "Device pool:QueryPool first count room,out,stride:u64 flags")
def get_results(
    session: Session,
    device: Device,
    pool: QueryPool,
    first: int,
    count: int,
    room: int,
    out: int,
    stride: int,
    flags: int,
) -> Result:
    device.check()
    numbers = pool.numbers(first, count)
    if flags & QueryResult.WAIT:
        session.wait(lambda: pool.has(numbers), "a query that has not ended")
    for offset, data in pool.answers(numbers, stride, flags):
        require(offset + len(data) <= room, f"the results need more than {room:,} bytes")
        session.memory.write(out + offset, data)
    return Result.SUCCESS if pool.has(numbers) else Result.NOT_READY


@command("vkCmdResetQueryPool", "pool:QueryPool first count")
def reset(run: Run, pool: QueryPool, first: int, count: int) -> None:
    for number in pool.numbers(first, count):
        pool.results.pop(number, None)


@command("vkCmdBeginQuery", "pool:QueryPool number flags")
def begin(run: Run, pool: QueryPool, number: int) -> None:
    pool.numbers(number)
    run.occlusion = run.arena.variable(bytes(4))


@command("vkCmdEndQuery", "pool:QueryPool number")
def end(run: Run, pool: QueryPool, number: int) -> None:
    counter, run.occlusion = run.occlusion, 0
    require(counter, "no query has begun")

    def note() -> None:
        pool.results[number] = int.from_bytes(run.driver.read(counter, 4), "little")

    run.afterwards(note)


@command("vkCmdWriteTimestamp", "stage pool:QueryPool number")
def write_timestamp(run: Run, pool: QueryPool, number: int) -> None:
    pool.numbers(number)
    run.afterwards(lambda: pool.results.update({number: run.gpu.time}))


@command("vkCmdCopyQueryPoolResults", "pool:QueryPool first count Buffer start,stride:u64 flags")
def copy_results(
    run: Run,
    pool: QueryPool,
    first: int,
    count: int,
    buffer: Buffer,
    start: int,
    stride: int,
    flags: int,
) -> None:
    numbers = pool.numbers(first, count)
    is_endless = flags & QueryResult.WAIT and not pool.has(numbers)
    require(not is_endless, "it would wait for ever for a query that has not ended")
    for offset, data in pool.answers(numbers, stride, flags):
        run.driver.write(buffer.span(start + offset, len(data), writes=True), data)
