"""A module from the text that LLVM prints."""

from collections.abc import Iterable, Iterator

from .module import Block, Function, Module, Parameter, Variable
from .reader import Reader
from .tokens import END, name_of, unquote
from .types import Struct
from .values import Instruction

_LINKAGE = {
    *("private", "internal", "weak", "weak_odr", "linkonce", "linkonce_odr", "extern_weak"),
    *("available_externally", "dso_local", "hidden", "protected"),
}


def parse(text: str) -> Module:
    module, lines = Module(), iter(text.split("\n"))
    for line in lines:
        if line.startswith("!"):
            key, _, module.metadata.texts[key] = line.partition(" = ")
            if "value: ptr addrspace(" in line and "= !DITemplateValueParameter(" in line:
                # It names a variable by an address space, which the variable itself loses.
                module.metadata.set(key, "value", "ptr null")
            continue
        reader = Reader(line, module.structs)
        if reader.next in ("define", "declare"):
            function = _function(reader, module, lines)
            module.functions[function.name] = function
        elif reader.next.startswith("@"):
            variable = _variable(reader)
            module.variables[variable.name] = variable
        elif reader.next not in (END, "source_filename") and not reader.next.startswith("$"):
            _directive(reader, module)
    return module


def parse_code(text: str, module: Module) -> list[Instruction]:
    """The instructions of `text`, one on each line that is not blank."""
    return [Reader(line, module.structs).instruction() for line in text.split("\n") if line.strip()]


def _directive(reader: Reader, module: Module) -> None:
    if reader.next.startswith("%"):
        named, _, _ = reader.type(), reader.take(), reader.take()
        defined = Struct() if reader.accept("opaque") else reader.type()
        assert isinstance(named, Struct) and isinstance(defined, Struct)
        named.members, named.packed = defined.members, defined.packed
        return
    keyword, key = reader.take(), reader.take()
    reader.accept("=")
    if keyword == "target":
        module.target[key] = unquote(reader.take()).decode()
    elif keyword == "module":
        module.assembly.append(unquote(reader.take()))
    else:
        reader.expect("{")
        module.attribute_groups[key] = list(reader.items(reader.attribute, "}"))


def _placement(reader: Reader, placed: Function | Variable) -> bool:
    """Reads a section, a comdat or an alignment, if one comes next."""
    if reader.accept("section"):
        placed.section = unquote(reader.take()).decode(errors="replace")
    elif reader.accept("align"):
        placed.alignment = int(reader.take())
    elif reader.next == "comdat":
        reader.attribute()
    else:
        return False
    return True


def _variable(reader: Reader) -> Variable:
    name, _ = name_of(reader.take()), reader.take()
    words = reader.attributes(until=lambda each: each in ("global", "constant", "alias"))
    kind = reader.take()
    variable = Variable(name, reader.type(), kind=kind)
    for word in words:
        if word.startswith("addrspace"):
            variable.address_space = int(word.split()[1])
        else:
            variable.linkage.append(word)
    if kind == "alias":
        variable.prototype = reader.prototype()
        reader.expect(",")
        variable.initializer = reader.typed_value()
    elif reader.next not in (",", END):
        variable.initializer = reader.value(variable.type)
    while reader.accept(","):
        if not _placement(reader, variable):
            variable.metadata |= reader.attachments()
    return variable


def _function(reader: Reader, module: Module, lines: Iterator[str]) -> Function:
    is_defined = reader.take() == "define"
    metadata, words, returns = reader.attachments(), reader.attributes(), reader.type()
    function = Function(name_of(reader.take()), returns, metadata=metadata)
    for word in words:
        (function.linkage if word in _LINKAGE else function.flags).append(word)
    reader.expect("(")
    reader.items(lambda: _parameter(reader, function), ")")
    while reader.next not in ("{", END):
        if reader.next[0] == "!":
            function.metadata |= reader.attachments()
        elif not _placement(reader, function):
            function.attributes.append(reader.attribute())
    if is_defined:
        function.blocks = _blocks(iter(lines.__next__, "}"), module)
    return function


def _parameter(reader: Reader, function: Function) -> None:
    if reader.accept("..."):
        function.is_variadic = True
        return
    type_ = reader.type()
    attributes = reader.attributes(until=lambda each: each[0] in ",)%")
    name = name_of(reader.take()) if reader.next[0] == "%" else None
    function.parameters.append(Parameter(type_, attributes, name))


def _blocks(lines: Iterable[str], module: Module) -> list[Block]:
    blocks: list[Block] = []
    for line in _whole_instructions(lines):
        reader = Reader(line, module.structs)
        if reader.next.endswith(":"):
            blocks.append(Block(name_of(f"%{reader.take()[:-1]}")))
        elif reader.next != END:
            blocks = blocks or [Block(None)]
            blocks[-1].instructions.append(reader.instruction())
    return blocks


def _whole_instructions(lines: Iterable[str]) -> Iterator[str]:
    """LLVM puts the cases of a `switch` and the labels of a `callbr` on lines of their own."""
    parts: list[str] = []
    for line in lines:
        if not line.startswith(("    ", "  ]")) or line.lstrip().startswith("#"):
            yield " ".join(parts)
            parts.clear()
        parts.append(line)
    yield " ".join(parts)
