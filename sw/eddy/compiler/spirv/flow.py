"""Blocks and branches become labels and `goto`s, and every call is inlined."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

import networkx as nx

from .binary import Function, Instruction
from .code import END
from .errors import Malformed, at_most, require
from .interface import Stage
from .quads import Region
from .shader import Frame, Result, Shader, Step, expression, statement
from .spaces import Pointer
from .types import BOOL, C_TYPES, INTEGER, PointerType, Type
from .values import Value

MAX_BLOCKS = 8192
"""In one function."""
MAX_CALLS = 64
"""Inside each other."""

_KILLS = "Kill", "TerminateInvocation"
_ENDS = "Branch", "BranchConditional", "Switch", "Return", "ReturnValue", "Unreachable", *_KILLS


class _Block:
    def __init__(self, label: int, instructions: list[Instruction]) -> None:
        require(instructions and instructions[-1].name in _ENDS, f"the block %{label} has no end")
        *body, self.end = instructions
        self.merge = body.pop() if body and body[-1].name.endswith("Merge") else None
        self.phis = list(takewhile(lambda each: each.name == "Phi", body))
        self.body = body[len(self.phis) :]
        self.is_loop = bool(self.merge and self.merge.name == "LoopMerge")
        # Its merge block, and then a loop's continue target.
        self.merges = [self.merge.word(n) for n in range(1 + self.is_loop)] if self.merge else []

    @property
    def successors(self) -> list[int]:
        end = self.end
        if end.name == "Switch":
            return [*end.words[3::2], end.word(1)]
        numbers = {"Branch": [0], "BranchConditional": [1, 2]}.get(end.name, [])
        return [end.word(each) for each in numbers]


class _Call:
    """Writes out a function's blocks, each after all that lead forwards to it."""

    def __init__(self, shader: Shader, function: Function, type_: Type) -> None:
        self._shader, self._code, self._quads = shader, shader.code, shader.quads
        require(function.blocks, "a function that is called has no body")
        at_most(len(function.blocks), MAX_BLOCKS, "blocks in a function")
        self._code.spend(sum(2 + len(each) // 4 for each in function.blocks.values()))
        self._blocks = {label: _Block(label, each) for label, each in function.blocks.items()}
        self._labels = {label: self._code.new_label() for label in self._blocks}
        self._latches: dict[
            int, tuple[str, int]
        ] = {}  # A loop's label for back edges, and its bit.
        self._arrivals: dict[int, tuple[int, Region]] = {}  # A block's dominators, and its region.
        self._ended_by: dict[int, Region] = {}
        self._written: set[int] = set()
        self._predecessors = Counter(x for each in self._blocks.values() for x in each.successors)
        self._phis: dict[int, tuple[Type, list[str], dict[int, int]]] = {}
        self._type, self._returned = type_, self._variables(type_) if type_.size else []
        self._return = self._code.new_label()

    def write(self) -> list[str]:
        """Gives the scalars that the function returns."""
        order = self._order()
        region = self._quads.enter() if order[1:] and self._shader.callers[1:] else None
        self._arrivals[order[0]] = 0, self._quads.region
        for number, label in enumerate(order):
            if label in self._arrivals:  # Or nothing leads to it.
                self._write_block(label, 1 << number)
        require(self._arrivals.keys() == self._written, "a function's blocks are not structured")
        if order[1:]:
            self._code.place(self._return)
        if region:
            self._quads.leave(region)
        return self._copies(self._type, self._returned)

    def _order(self) -> list[int]:
        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_nodes_from(self._blocks)
        for label, block in self._blocks.items():
            self._code.spend(len(block.end.words) // 4)
            # What is visited first comes last, as a construct's merge block should.
            for each in *block.merges, *reversed(block.successors):
                require(each in self._blocks, f"%{each} is no block of its function")
                graph.add_edge(label, each)
        return list(nx.dfs_postorder_nodes(graph, next(iter(self._blocks))))[::-1]

    def _write_block(self, label: int, bit: int) -> None:
        block, frame, quads = self._blocks[label], self._shader.frame, self._quads
        dominators, quads.region = self._arrivals[label]
        frame.block, frame.dominators = bit, dominators | bit
        self._written.add(label)
        if dominators:
            self._code.place(self._labels[label])
        if label in self._ended_by:
            quads.leave(self._ended_by[label])
        if block.is_loop:
            self._ended_by.setdefault(block.merges[0], quads.enter(is_loop=True))
            self._latches[label] = self._code.new_label(), bit
            self._code.place(self._latches[label][0])
            if self._predecessors[block.merges[1]] > 1 and block.merges[1] != label:
                self._ended_by.setdefault(block.merges[1], quads.enter())
        for each in block.phis:
            type_, variables, _ = self._phi(each)
            self._shader.define(each.word(1), Value(type_, self._copies(type_, variables)))
        for each in block.body:
            self._shader.run(each)
        if block.merge and not block.is_loop:
            self._ended_by.setdefault(block.merges[0], quads.enter())
        try:
            self._write_end(label, block)
        except Malformed as error:
            raise block.end.blamed(error) from None

    def _variables(self, type_: Type) -> list[str]:
        return [self._code.declare(C_TYPES[kind]) for kind in type_.kinds]

    def _copies(self, type_: Type, variables: list[str]) -> list[str]:
        kinds = type_.kinds if variables else ""
        return [self._code.let(C_TYPES[k], x) for k, x in zip(kinds, variables, strict=True)]

    def _set(self, type_: Type, variables: list[str], id_: int) -> None:
        for variable, part in zip(variables, self._shader.value(id_, type_).parts, strict=True):
            self._code.assign(variable, f"{variable} = {part};")

    def _phi(self, phi: Instruction) -> tuple[Type, list[str], dict[int, int]]:
        """Its type, the variables that each predecessor sets, and the id that each sets them to."""
        self._code.spend(1)
        if phi.position not in self._phis:
            type_ = self._shader.type(phi.word(0))
            Step(self._shader, "Phi", (), type_).gives_no_handle()
            self._code.spend(len(phi.words) // 4)
            sources = dict(zip(phi.words[3::2], phi.words[2::2], strict=False))
            self._phis[phi.position] = type_, self._variables(type_), sources
        return self._phis[phi.position]

    def _edge(self, source: int, target: int) -> str:
        """Prepares for a jump, and gives its label."""
        for each in self._blocks[target].phis:
            type_, variables, sources = self._phi(each)
            require(source in sources, f"%{each.word(1)} has no value for the block %{source}")
            self._set(type_, variables, sources[source])
        dominators = self._shader.frame.dominators
        if target in self._written:
            label, bit = self._latches.get(target, ("", 0))
            require(bit & dominators, f"it leads back to %{target}, which is not its loop's header")
            return label
        others, region = self._arrivals.get(target, (dominators, self._quads.region))
        self._arrivals[target] = others & dominators, region
        return self._labels[target]

    def _write_end(self, label: int, block: _Block) -> None:
        step, do = Step(self._shader, block.end.name, block.end.words), self._code.do
        jumps = {each: self._edge(label, each) for each in dict.fromkeys(block.successors)}
        match step.name:
            case "Branch":
                do(f"goto {jumps[step.literal(0)]};")
            case "BranchConditional":
                condition, (taken, other) = step.scalar(0, BOOL), block.successors
                if not self._only_kills(taken):  # The next block is then reached without a jump.
                    condition, taken, other = f"!{condition}", other, taken
                if self._only_kills(taken) and self._shader.stage is Stage.FRAGMENT:
                    self._quads.discard_if(condition, jumps[taken])
                else:
                    do(f"if ({condition}) goto {jumps[taken]};")
                do(f"goto {jumps[other]};")
            case "Switch":
                require(len(step.operands) % 2 == 0, "a case has no block")
                cases = dict(zip(step.operands[2::2], step.operands[3::2], strict=True))
                text = "".join(f"case {n}u: goto {jumps[each]}; " for n, each in cases.items())
                default = f"default: goto {jumps[step.literal(1)]};"
                do(f"switch ({step.scalar(0, INTEGER)}) {{ {text}{default} }}")
            case "Return" | "ReturnValue":
                if step.name == "ReturnValue":
                    self._set(self._type, self._returned, step.literal(0))
                if len(self._blocks) > 1 and self._written != {label}:
                    do(f"goto {self._return};")
            case _:
                if step.name in _KILLS:
                    _discard(step)
                do(f"goto {END};")

    def _only_kills(self, label: int) -> bool:
        block = self._blocks[label]
        return block.end.name in _KILLS and not block.body


def call(shader: Shader, id_: int, type_: Type, arguments: Sequence[Result]) -> list[str]:
    require(id_ in shader.module.functions, f"%{id_} is no function")
    require(id_ not in shader.callers, "a function calls itself")
    at_most(len(shader.callers) + 1, MAX_CALLS, "calls inside each other")
    function, caller = shader.module.functions[id_], shader.frame
    require(len(arguments) == len(function.parameters), "the number of arguments is wrong")
    shader.frame = Frame()
    shader.callers.append(id_)
    for parameter, argument in zip(function.parameters, arguments, strict=True):
        wanted = shader.type(parameter.word(0))
        if isinstance(argument, Pointer):
            require(isinstance(wanted, PointerType), "an argument has the wrong type")
        else:
            require(wanted.kinds == argument.type.kinds, "an argument has the wrong type")
        shader.define(parameter.word(1), argument)
    parts = _Call(shader, function, type_).write()
    shader.callers.pop()
    shader.frame = caller
    return parts


@expression("FunctionCall")
def _call(step: Step) -> Sequence[str]:
    step.gives_no_handle()
    arguments = [step.shader.result(each) for each in step.operands[1:]]
    return call(step.shader, step.literal(0), step.type, arguments)


@statement("DemoteToHelperInvocation")
def _discard(step: Step) -> None:
    step.needs(Stage.FRAGMENT)
    step.shader.discards = True
    step.shader.code.do("stage.discarded = true;")


@expression("IsHelperInvocationEXT")
def _is_helper(step: Step) -> Sequence[str]:
    step.needs(Stage.FRAGMENT)
    step.gives(BOOL)
    return [step.let(BOOL, "stage.is_helper | stage.discarded")]
