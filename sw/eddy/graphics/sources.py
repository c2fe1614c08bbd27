"""The text of the kernels that have shaders in them. All state that they test is constant there."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from eddy.base.callers import callers
from eddy.compiler import embedded
from eddy.compiler.source import TEXT_NAME, line_marker
from eddy.runtime.images import Format

from .state import Blend, Pipeline, RenderPass, Shader, Stencil, StencilOp

_NO_FORMAT = "eddy::Format{}"
_INLINE = "[[clang::always_inline]]"
_NO_LINES = "#pragma clang attribute push([[gnu::nodebug]], apply_to = hasType(functionType))"
_LINES_AGAIN = "#pragma clang attribute pop"
"""Between these two, code has the line of its caller. So a profile shows no generated line."""


def vertex_kernel(pipeline: Pipeline) -> str:
    """It defines `shade_vertices`."""
    cases = (
        f"        if (location == {each.location:d}) return vertex.read({each.format.source_text}, "
        f"{_numbers(each[2:])});"
        for each in pipeline.attributes
    )
    return _lines(
        _shaders("vertices.h", [pipeline.vertex]),
        _NO_LINES,
        "struct Input {",
        f"    static constexpr auto topology = eddy::graphics::Topology({pipeline.topology:d});",
        f"    static constexpr unsigned corners = {pipeline.topology.corners};",
        f"    static constexpr unsigned pieces = {pipeline.pieces};",
        f"    static constexpr unsigned varyings = {pipeline.vertex.varyings:d};",
        "    template <class V> EDDY_INLINE static eddy::Texel",
        "    attribute(V& vertex, int location) {",
        *cases,
        "        return {};",
        "    }",
        "    template <class V> EDDY_INLINE static void shade(V& v) {",
        f"        {_INLINE} shader_0::shade(v);",
        "    }",
        "};",
        _LINES_AGAIN,
        "__global__ void shade_vertices(eddy::graphics::Assembly assembly) {",
        "    eddy::graphics::shade_corner<Input>(assembly);",
        "}",
    )


def tile_kernel(
    target: RenderPass, pipelines: Sequence[Pipeline], has_queries: bool
) -> tuple[str, list[int]]:
    """It defines `draw_tiles`. Also gives the number by which that knows each pipeline."""
    shaders = list(dict.fromkeys(each.fragment for each in pipelines if each.fragment))
    stages = [_FragmentStage(target, each) for each in pipelines]
    bodies = [each.members(shaders) for each in stages]
    numbers = {body: number for number, body in enumerate(dict.fromkeys(bodies))}
    formats = (each.image.format.source_text if each else _NO_FORMAT for each in target.attachments)
    has_opaque = any(each.kind == "opaque" for each in stages)
    # The last needs no test, so a pass of one pipeline never reads a primitive's.
    calls = [f"if (n == {n}) return action(Pipeline{n}{{}});" for n in range(len(numbers) - 1)]
    calls += [f"action(Pipeline{len(numbers) - 1}{{}});"] if numbers else []
    text = _lines(
        _shaders("tiles.h", shaders),
        _NO_LINES,
        *(f"struct Pipeline{number} {{\n{body}}};" for body, number in numbers.items()),
        "struct Pass {",
        f"    static constexpr bool has_opaque = {has_opaque:d};",
        f"    static constexpr bool has_queries = {has_queries:d};",
        f"    static constexpr bool counts_overdraw = {bool(target.overdraw):d};",
        _table("eddy::Format", "format", formats),
        "    template <class A> EDDY_INLINE static void with_pipeline(int n, A action) {",
        *(f"        {each}" for each in calls),
        "    }",
        "};",
        _LINES_AGAIN,
        "__global__ __launch_bounds__(warpSize)",
        "void draw_tiles(unsigned target) { eddy::graphics::draw_tile<Pass>(target); }",
    )
    return text, [numbers[each] for each in bodies]


class _FragmentStage:
    """All that happens to a pipeline's fragments in one pass."""

    def __init__(self, target: RenderPass, pipeline: Pipeline) -> None:
        self._pipeline, self._shader = (
            pipeline,
            pipeline.fragment or Shader("", colours=frozenset()),
        )
        self._faces = pipeline.stencil if target.stencil else (Stencil(), Stencil())
        self._blends: list[str] = []
        self._writes, self._replaces_all = False, True
        for place, attachment in enumerate(target.attachments[:-2]):
            blend = pipeline.blends[place] if place < len(pipeline.blends) else Blend()
            if place not in self._shader.colours:
                blend = Blend(components=0)
            self._blends.append(self._blend(attachment.image.format, blend) if attachment else "{}")

    def _blend(self, format: Format, blend: Blend) -> str:
        places = (format.swizzle.find(str(channel)) for channel in range(format.channels))
        written = np.array([place < 0 or blend.components >> place & 1 for place in places], bool)
        blends = blend[:2] != Blend()[:2] and not format.encoding.is_integer
        self._writes |= bool(written.any())
        self._replaces_all &= bool(written.all()) and not blends
        mask = (np.repeat(written, format.encoding.bits // 8) * np.uint8(0xFF)).tobytes()
        words = np.frombuffer(mask.ljust(16, b"\0"), "<u4").tolist()
        equations = (f"{{{_numbers(each)}}}" for each in (blend.colour, blend.alpha))
        return f"{{{blends:d}, {', '.join(equations)}, {{{', '.join(map(hex, words))}}}}}"

    @property
    def kind(self) -> str:
        """A member of `Kind` in tiles.h."""
        shader = self._shader
        has_a_say = shader.discards or shader.writes_depth or shader.writes_memory
        if has_a_say:
            return "tested_early" if shader.tests_early else "tested_late"
        if not self._writes:
            return "unshaded"
        return "opaque" if self._replaces_all else "tested_early"

    def members(self, shaders: Sequence[Shader]) -> str:
        pipeline, shader = self._pipeline, self._shader
        # A fragment that is hidden may be dropped before its shader if it would leave no mark.
        marks = any(StencilOp.KEEP != op for x in self._faces for op in (x.fail, x.depth_fail))
        constants = {
            "varyings": pipeline.vertex.varyings,
            "clip_distances": pipeline.vertex.clip_distances,
            "depth_test": pipeline.depth_test,
            "writes_depth": pipeline.writes_depth,
            "clamps_depth": pipeline.clamps_depth,
            "has_stencil": self._faces != (Stencil(), Stencil()),
            "shader_writes_depth": shader.writes_depth,
            "may_reject_early": not (marks or shader.writes_depth or shader.writes_memory),
        }
        call = f"{_INLINE} shader_{shaders.index(shader)}::shade(f);" if pipeline.fragment else ""
        return _lines(
            f"    static constexpr auto kind = eddy::graphics::Kind::{self.kind};",
            *(f"    static constexpr unsigned {name} = {n:d};" for name, n in constants.items()),
            *(
                f"    EDDY_INLINE static eddy::graphics::Stencil {name}() "
                f"{{ return {{{_numbers(face)}}}; }}"
                for name, face in zip(("front", "back"), self._faces, strict=True)
            ),
            _table("eddy::graphics::Blend", "blend", self._blends),
            f"    template <class F> EDDY_INLINE static void shade(F& f) {{ {call} }}",
        )


def _shaders(header: str, shaders: Sequence[Shader]) -> str:
    """The start of a kernel's text. A shader that stands in a script has its lines there."""
    text = _lines(f'#include "{header}"', *dict.fromkeys(each.prelude for each in shaders))
    for number, each in enumerate(shaders):
        text += _lines(f"namespace shader_{number} {{", _place_in_script(each.source), each.source)
        text += _lines(line_marker(text.count("\n") + 2, TEXT_NAME), "}")
    return text


@lru_cache(256)
def _place_in_script(source: str) -> str:
    """A `#line`, if the source stands there in one piece."""
    places = embedded.places(source, callers())
    starts = {(line - own + 1, file) for own, (file, line) in places.items()}
    return line_marker(*starts.pop()) if len(starts) == 1 and places[1].line > 0 else ""


def _table(kind: str, name: str, entries: Iterable[str]) -> str:
    body = f"constexpr {kind} all[] = {{{', '.join(entries)}}}; return all[n];"
    return f"    EDDY_ANYWHERE static constexpr {kind} {name}(int n) {{ {body} }}"


def _numbers(values: Iterable[Any]) -> str:
    return ", ".join(f"{each:d}" for each in values)


def _lines(*lines: str) -> str:
    return "\n".join([*lines, ""])
