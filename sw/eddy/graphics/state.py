"""What a draw is made of. The conventions, and the numbers of the enums, are Vulkan's."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import NamedTuple

from eddy.base.errors import LaunchError
from eddy.runtime.images import Colour, Format, Image
from eddy_arch.textures import Encoding

MAX_SIDE = 8192
"""Pixels along a side of an attachment."""
MAX_COLOURS = 4
MAX_BUFFERS = 16
MAX_VARYINGS = 128
"""Words that a vertex shader passes to a fragment shader."""
MAX_WIDTH = 256
"""Of a point or a line, in pixels."""

DEPTH_FORMATS = Format(Encoding.UNORM16, 1), Format(Encoding.FLOAT32, 1)
STENCIL_FORMAT = Format(Encoding.UINT8, 1)


class Topology(IntEnum):
    POINTS = 0
    LINES = 1
    LINE_STRIP = 2
    TRIANGLES = 3
    TRIANGLE_STRIP = 4
    TRIANGLE_FAN = 5

    @property
    def corners(self) -> int:
        return 1 + (self >= Topology.LINES) + (self >= Topology.TRIANGLES)

    @property
    def is_list(self) -> bool:
        return self in (Topology.POINTS, Topology.LINES, Topology.TRIANGLES)

    def primitives(self, vertices: int) -> int:
        return vertices // self.corners if self.is_list else max(0, vertices - self.corners + 1)


class Fill(IntEnum):
    """What is drawn of a triangle."""

    SOLID = 0
    EDGES = 1
    CORNERS = 2


class Cull(IntFlag):
    NONE = 0
    FRONT = 1
    BACK = 2


class Compare(IntEnum):
    """Bit 0 passes what is less, bit 1 what is equal, and bit 2 what is greater."""

    NEVER = 0
    LESS = 1
    EQUAL = 2
    LESS_OR_EQUAL = 3
    GREATER = 4
    NOT_EQUAL = 5
    GREATER_OR_EQUAL = 6
    ALWAYS = 7


class StencilOp(IntEnum):
    KEEP = 0
    ZERO = 1
    REPLACE = 2
    INCREMENT_AND_CLAMP = 3
    DECREMENT_AND_CLAMP = 4
    INVERT = 5
    INCREMENT_AND_WRAP = 6
    DECREMENT_AND_WRAP = 7


class Factor(IntEnum):
    ZERO = 0
    ONE = 1
    SOURCE = 2
    ONE_MINUS_SOURCE = 3
    TARGET = 4
    ONE_MINUS_TARGET = 5
    SOURCE_ALPHA = 6
    ONE_MINUS_SOURCE_ALPHA = 7
    TARGET_ALPHA = 8
    ONE_MINUS_TARGET_ALPHA = 9
    CONSTANT = 10
    ONE_MINUS_CONSTANT = 11
    CONSTANT_ALPHA = 12
    ONE_MINUS_CONSTANT_ALPHA = 13
    SOURCE_ALPHA_SATURATE = 14


class BlendOp(IntEnum):
    ADD = 0
    SUBTRACT = 1
    REVERSE_SUBTRACT = 2
    MIN = 3
    MAX = 4


@dataclass(frozen=True)
class Shader:
    """C++ that defines `template <class Stage> __device__ void shade(Stage& stage)`.

    It is put in a namespace of its own, after `prelude`, which has any `#include`.
    `kernels/stages.h` has the two kinds of stage. The other fields say what the code does.
    """

    source: str
    prelude: str = ""
    varyings: int = 0  # The words that a vertex shader passes on.
    colours: frozenset[int] = frozenset({0})  # The attachments that a fragment shader writes.
    discards: bool = False
    writes_depth: bool = False
    writes_memory: bool = False
    tests_early: bool = False  # Depth and stencil come first, whatever else it does.
    clip_distances: int = 0  # Of its last varyings. No pixel is drawn where one is below zero.


class Attribute(NamedTuple):
    """Vertex or instance n has it at `n * stride + offset` in one of a draw's `buffers`."""

    location: int
    format: Format
    buffer: int = 0
    offset: int = 0
    stride: int = 0
    per_instance: bool = False
    scaled: bool = False  # Its integers become floats.


class Stencil(NamedTuple):
    """The test of one face, and what it does when it fails, depth fails, or both pass."""

    compare: Compare = Compare.ALWAYS
    fail: StencilOp = StencilOp.KEEP
    depth_fail: StencilOp = StencilOp.KEEP
    success: StencilOp = StencilOp.KEEP


class Blend(NamedTuple):
    """For colour and for alpha: the factors of source and target, and how they combine."""

    colour: tuple[Factor, Factor, BlendOp] = Factor.ONE, Factor.ZERO, BlendOp.ADD
    alpha: tuple[Factor, Factor, BlendOp] = Factor.ONE, Factor.ZERO, BlendOp.ADD
    components: int = 0b1111  # Those that are written. Bit 0 is red.


@dataclass(frozen=True)
class Pipeline:
    """What is compiled into the kernels. A test whose attachment a pass lacks always passes."""

    vertex: Shader
    fragment: Shader | None = None
    attributes: tuple[Attribute, ...] = ()
    topology: Topology = Topology.TRIANGLES
    restarts: bool = False  # An index of all ones ends a strip or a fan.
    cull: Cull = Cull.NONE
    front_is_clockwise: bool = False
    clamps_depth: bool = False  # In place of clipping at the near and the far plane.
    depth_test: Compare = Compare.ALWAYS
    writes_depth: bool = False
    stencil: tuple[Stencil, Stencil] = Stencil(), Stencil()  # Front and back.
    blends: tuple[Blend, ...] = ()  # For each attachment of colour. One with none is replaced.
    fill: Fill = Fill.SOLID

    def __post_init__(self) -> None:
        _at_most(self.vertex.varyings, MAX_VARYINGS, "words that a vertex shader passes on")
        _at_most(max((x.buffer + 1 for x in self.attributes), default=0), MAX_BUFFERS, "buffers")

    @property
    def pieces(self) -> int:
        """The primitives that each of the topology's becomes. Each edge or corner is one."""
        return 3 if self.fill and self.topology.corners == 3 else 1

    def primitives(self, vertices: int) -> int:
        return self.pieces * self.topology.primitives(vertices)


class Buffer(NamedTuple):
    """Nothing is read beyond its `size`: an attribute or an index there is zero."""

    address: int
    size: int


class Indices(NamedTuple):
    buffer: Buffer
    bytes: int  # Of each: 2 or 4.
    added: int = 0  # To each.


class Rectangle(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def __and__(self, other: "Rectangle") -> "Rectangle":
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Rectangle(x, y, max(0, right - x), max(0, bottom - y))


class Viewport(NamedTuple):
    x: float
    y: float
    width: float
    height: float  # One below zero turns the picture over.
    near: float = 0
    far: float = 1


class DepthBias(NamedTuple):
    constant: float = 0
    slope: float = 0
    limit: float = 0


class StencilValues(NamedTuple):
    reference: int = 0
    compare_mask: int = 0xFF
    write_mask: int = 0xFF


@dataclass(frozen=True)
class Draw:
    """`count` vertices or indices from `first` on. Viewport and scissor default to the area."""

    pipeline: Pipeline
    count: int
    first: int = 0
    instances: int = 1
    first_instance: int = 0
    buffers: Sequence[Buffer] = ()
    indices: Indices | None = None
    resources: int = 0  # An address, which both shaders are given.
    viewport: Viewport | None = None
    scissor: Rectangle | None = None
    line_width: float = 1
    depth_bias: DepthBias = DepthBias()  # noqa: RUF009
    blend_constant: Colour = (0, 0, 0, 0)
    stencil: tuple[StencilValues, StencilValues] = StencilValues(), StencilValues()
    query: int = 0  # The address of a word that counts the fragments which pass the tests.

    def __post_init__(self) -> None:
        for name in "count", "first", "instances", "first_instance":
            if getattr(self, name) not in range(2**32):
                raise LaunchError(
                    f"a draw's {name} must be 0 to 2^32 - 1, not {getattr(self, name)}"
                )
        _at_most(len(self.buffers), MAX_BUFFERS, "buffers")
        if self.indices and self.indices.bytes not in (2, 4):
            raise LaunchError(f"an index has 2 or 4 bytes, not {self.indices.bytes}")


class Attachment(NamedTuple):
    """It starts as `clear`, or else as the image was. Depth and stencil use the first number."""

    image: Image
    clear: Colour | None = None
    store: bool = True  # Otherwise the image holds anything afterwards.


@dataclass(frozen=True)
class RenderPass:
    """Where draws go. No pixel outside `area`, which defaults to all, is read or written."""

    colours: Sequence[Attachment | None] = ()
    depth: Attachment | None = None
    stencil: Attachment | None = None
    area: Rectangle | None = None
    overdraw: int = 0  # The address of a word for each pixel of the area, to count its fragments.

    def __post_init__(self) -> None:
        _at_most(len(self.colours), MAX_COLOURS, "attachments of colour")
        if self.depth and self.depth.image.format not in DEPTH_FORMATS:
            raise LaunchError("an attachment of depth has one channel of UNORM16 or FLOAT32")
        if self.stencil and self.stencil.image.format != STENCIL_FORMAT:
            raise LaunchError("an attachment of stencil has one channel of UINT8")
        images = [each.image for each in self.attachments if each]
        if not images and not self.area:
            raise LaunchError("a pass with no attachment needs an area")
        for image in images:
            _at_most(max(image.width, image.height), MAX_SIDE, "pixels along a side")

    @property
    def attachments(self) -> list[Attachment | None]:
        """Every place for a colour, then depth and stencil."""
        return [
            *self.colours,
            *[None] * (MAX_COLOURS - len(self.colours)),
            self.depth,
            self.stencil,
        ]

    @property
    def bounds(self) -> Rectangle:
        """The pixels of the area that every attachment has."""
        bounds = Rectangle(0, 0, MAX_SIDE, MAX_SIDE)
        for image in (each.image for each in self.attachments if each):
            bounds &= Rectangle(0, 0, image.width, image.height)
        return bounds & (self.area or bounds)


def _at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LaunchError(f"the renderer takes at most {limit:,} {what}, not {count:,}")
