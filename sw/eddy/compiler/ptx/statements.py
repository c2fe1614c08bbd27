"""Replaces each `asm` that holds nothing but known PTX. Any other stays as it is."""

import re
from collections.abc import Iterator

from .instructions import Unknown, to_cpp

_TOKEN = re.compile(
    r"""
      (?P<space> //[^\n]* | /\*.*?(?:\*/|\Z) | \\\r?\n | \s+ )
    | \b(?:u8|[uUL])?R"(?P<end>[^(\s]{0,16})\(.*?(?:\)(?P=end)"|\Z)
    | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'? | \d[\w']* | \w+ | .
    """,
    re.VERBOSE | re.DOTALL,
)
_KEYWORD = re.compile(r"\b(?:asm|__asm|__asm__)\b")
_VOLATILE = ("volatile", "__volatile", "__volatile__")
_CONVERTED = {"f": "float", "d": "double"}
_FENCE = "__threadfence_block();"


def translate(text: str) -> str:
    """Every line keeps its number."""
    if not _KEYWORD.search(text):
        return text
    parts, done = [], 0
    for token in _TOKEN.finditer(text):
        if token.start() >= done and _KEYWORD.fullmatch(token[0]):
            try:
                code, end = _Statement(text, token.end()).rewritten()
            except Unknown:
                continue
            line_ends = re.findall(r"\\?\r?\n", text[token.start() : end])
            parts += [text[done : token.start()], code, *line_ends]
            done = end
    return "".join([*parts, text[done:]])


class _Statement:
    """`volatile ("template" : outputs : inputs : clobbers)`, read from just after `asm`."""

    def __init__(self, text: str, start: int) -> None:
        self._tokens = (each for each in _TOKEN.finditer(text, start) if not each["space"])
        self._next()

    def rewritten(self) -> tuple[str, int]:
        """The C++ for it, and where it ends in the text."""
        volatile = any(map(self._accept, _VOLATILE))
        self._expect("(")
        template = self._string()
        outputs, inputs = list(self._operands()), list(self._operands())
        clobbers = []
        while self._accept(":") or self._accept(","):
            clobbers.append(self._string())
        if self._token[0] != ")":
            raise Unknown
        # Inputs are copies, so that writing an output changes none of them.
        values = [f"auto&& {{}} = {each};" for _, each in outputs]
        values += [f"auto {{}} = {_CONVERTED.get(kind, '')}{each};" for kind, each in inputs]
        names = [f"__ptx_{number}" for number in range(len(values))]
        bound = " ".join(each.replace("{}", n, 1) for each, n in zip(values, names, strict=True))
        fence = _FENCE * ("memory" in clobbers)
        code = f"{fence} {to_cpp(template, names, volatile)} {fence}"
        return f"({{ {bound} {code} (void)0; }})", self._token.end()

    def _next(self) -> None:
        if (token := next(self._tokens, None)) is None:
            raise Unknown
        self._token = token

    def _accept(self, word: str) -> bool:
        if found := self._token[0] == word:
            self._next()
        return found

    def _expect(self, word: str) -> None:
        if not self._accept(word):
            raise Unknown

    def _string(self) -> str:
        text = ""
        while (token := self._token[0]).startswith(('"', 'R"')):
            raw = token[token.find("(") + 1 : token.rfind(")")]
            text += raw if token[0] == "R" else token[1:-1].replace("\\n", "\n").replace("\\t", " ")
            self._next()
        return text

    def _operands(self) -> Iterator[tuple[str, str]]:
        """The constraint of each, and its expression on one line, in parentheses."""
        more = self._accept(":") and self._token[0] not in (":", ")")
        while more:
            constraint, depth, expression, end = self._string(), 0, "", 0
            if self._token[0].isidentifier():  # A macro, as for the constraint of a pointer.
                self._next()
            if self._token[0] != "(":
                raise Unknown
            while depth or not expression:
                depth += {"(": 1, ")": -1}.get(self._token[0], 0)
                expression += " " * (self._token.start() != end) + self._token[0]
                end = self._token.end()
                self._next()
            yield constraint, expression
            more = self._accept(",") or self._token[0].startswith('"')  # nvcc needs no comma.
