"""The launches of a whole script: a row for each, and the profiles of those that differ."""

from collections import Counter
from dataclasses import replace
from typing import cast
from weakref import WeakKeyDictionary

from eddy.base.cache import digest
from eddy.compiler import Image
from eddy.runtime.backends import Request
from eddy.runtime.profiler.page import MAX_SHOWN, KernelTotal, Launch, Pass, render
from eddy.runtime.profiler.passes import PassProfile
from eddy.runtime.profiler.profile import Profile
from eddy.runtime.run import LaunchJob
from eddy.runtime.watchers import Watcher

MAX_LAUNCHES = 1000
"""Later ones get a row only if they are their kernel's longest."""


class Session(Watcher):
    """Inside its `with` block, every `Device("rtl")` that is opened records its launches.

    It keeps the profile of each kernel's longest launch, and those of the first launches that
    differ in their kernel, shape or cycles.
    """

    def __init__(self) -> None:
        self._launches: list[Launch] = []
        self._count = 0
        self._longest: dict[str, Launch] = {}
        self._first: dict[object, Launch] = {}
        self._totals: dict[str, KernelTotal] = {}
        self._labels: dict[object, str] = {}
        self._namesakes = Counter[str]()
        self._numbers = WeakKeyDictionary[LaunchJob, int]()
        self.passes: list[Pass] = []
        self._digests = WeakKeyDictionary[Image, str]()

    @property
    def totals(self) -> list[KernelTotal]:
        """The kernel that took the most cycles comes first."""
        return sorted(self._totals.values(), key=lambda each: -each.cycles)

    @property
    def profiles(self) -> list[Profile]:
        """Of each kernel's longest launch, in the order of `totals`."""
        return [cast(Profile, self._longest[each.kernel].profile) for each in self.totals]

    def html(self, earlier: Profile | None = None) -> str:
        """With an `earlier` profile as launch 0, beside the longest launch of its kernel."""
        shown = [*(self._longest[each.kernel] for each in self.totals), *self._first.values()]
        passes = self.passes
        if earlier:
            fellow = self._longest.get(earlier.kernel, shown[0])
            saved = replace(Launch.of(0, earlier), kernel=f"{earlier.kernel}, as saved")
            shown = [fellow, saved, *shown]
            passes = [Pass(0, 0, earlier.render_pass), *passes] if earlier.render_pass else passes
        profiled = {each.number: each for each in shown}
        rows = {each.number: each for each in self._launches} | profiled
        launches = [rows[number] for number in sorted(rows)]
        return render(launches, [*profiled.values()], self.totals, bool(earlier), passes)

    def summary(self) -> list[str]:
        """A sentence for each kernel, and one for the renderer's passes."""
        lines = [str(each) for each in self.profiles]
        if self.passes:
            longest, count = max(self.passes, key=lambda x: x.profile.cycles), len(self.passes)
            which = (
                "The pass" if count == 1 else f"Pass {longest.number}, the longest of {count:,},"
            )
            lines.append(f"{which} has {longest.profile}.")
        return lines

    def adjust(self, request: Request) -> Request:
        return replace(request, profile=True) if request.kind == "rtl" else request

    def finished(self, job: LaunchJob) -> None:
        if (cycles := job.outcome.cycles) is None:
            return
        self._count += 1
        self._numbers[job] = self._count
        kernel, descriptor = self._label(job), job.descriptor
        total = self._totals.get(kernel, KernelTotal(kernel, 0, 0))
        self._totals[kernel] = KernelTotal(kernel, total.launches + 1, total.cycles + cycles)
        launch = Launch(self._count, kernel, descriptor, cycles)
        if len(self._launches) < MAX_LAUNCHES:
            self._launches.append(launch)

        sort = kernel, descriptor.grid, descriptor.block, cycles
        is_first = sort not in self._first and len(self._first) < MAX_SHOWN
        is_longest = kernel not in self._longest or cycles > self._longest[kernel].cycles
        if is_first or is_longest:
            launch = replace(launch, profile=replace(job.profile(), kernel=kernel))
        if is_first:
            self._first[sort] = launch
        if is_longest:
            self._longest[kernel] = launch

    def rendered(self, job: LaunchJob, render_pass: PassProfile) -> None:
        number, kernel = self._numbers[job], self._label(job)
        self.passes.append(Pass(len(self.passes) + 1, number, render_pass))
        if (longest := self._longest[kernel]).number == number and longest.profile:
            profile = replace(longest.profile, render_pass=render_pass)  # For `--save`.
            self._longest[kernel] = replace(longest, profile=profile)

    def _label(self, job: LaunchJob) -> str:
        """Its name, with a number from the second program or GPU on that has one of this name."""
        image = job.image
        if image not in self._digests:
            self._digests[image] = digest(*(each.data for each in image.segments))
        offset = job.descriptor.entry - min(each.address for each in image.segments)
        key = job.name, self._digests[image], offset, job.driver.config
        if key not in self._labels:
            self._namesakes[job.name] += 1
            count = self._namesakes[job.name]
            self._labels[key] = job.name if count == 1 else f"{job.name} ({count})"
        return self._labels[key]
