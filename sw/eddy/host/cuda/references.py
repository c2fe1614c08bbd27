"""Texture and surface references: variables that a program binds, and whose fields it sets.

A launch takes the bindings and the fields as they are at its call. Each reference has one
descriptor on a GPU, so a launch that finds it out of date first waits for earlier work.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from eddy.runtime.tasks import Task
from eddy.runtime.texture_handles import Description, Handle, surface, texture

from .arrays import Texels, sampling_of
from .context import WINDOW_BYTES, Context, Work
from .declarations import layout
from .modules import Group, Variable, place_of
from .state import State


@dataclass(eq=False)
class _Binding:
    handle: Handle
    texels: Texels | None = None


@dataclass(eq=False)
class Reference:
    """`struct` names its type, which the program has at `host`."""

    variable: Variable
    struct: str
    host: int
    bindings: WeakKeyDictionary[Context, _Binding] = field(default_factory=WeakKeyDictionary)

    def bind(self, state: State, texels: Texels) -> None:
        self.description(state, texels)  # Fields that do not suit are refused now too.
        context, last_word = state.context(), layout(self.struct).itemsize - 4
        if context not in self.bindings:
            start, _ = place_of(state, context, self.variable)
            handle = Handle(context.gpu.driver)
            # No launch has had a use for this word yet, so it need not wait for any.
            handle.store_at(start % WINDOW_BYTES + last_word)
            self.bindings[context] = _Binding(handle)
        self.bindings[context].texels = texels
        # So it may also be a kernel's argument.
        state.memory.pack("I", self.host + last_word, self.bindings[context].handle.address)

    def texels(self, context: Context) -> Texels | None:
        """What it is bound to."""
        texels = self.bindings[context].texels if context in self.bindings else None
        return None if texels and texels.storage and not texels.storage.region else texels

    def unbind(self, context: Context) -> None:
        if context in self.bindings:
            self.bindings[context].texels = None

    def description(self, state: State, texels: Texels) -> Description:
        if self.struct == "surfaceReference":
            return surface(texels.resource)
        given = state.read(self.struct, self.host)
        return texture(
            texels.resource, sampling_of(given, given["__read_mode"], given["normalized"])
        )


def with_bindings(state: State, context: Context, group: Group, launch: Work) -> Work:
    """`launch`, of a kernel of `group`, with its references as they are now."""
    wanted: dict[Handle, Description | None] = {}
    for each in (state.find(Reference, host) for host in group.references):
        if context in each.bindings:
            handle, texels = each.bindings[context].handle, each.texels(context)
            wanted[handle] = each.description(state, texels) if texels else None

    def work(context: Context) -> Iterable[Task]:
        if stale := [handle for handle in wanted if handle.description != wanted[handle]]:
            context.gpu.finish()
            for handle in stale:
                handle.describe(wanted[handle])
        return launch(context)

    return work if wanted else launch
