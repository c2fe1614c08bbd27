"""The three ways in which a module is refused. Each ends as a `CompileError`."""

from typing import NoReturn

from eddy.base.errors import CompileError


class Malformed(CompileError):
    """It breaks a rule of SPIR-V. Whoever knows the instruction adds that to the message."""

    def __str__(self) -> str:
        return f"malformed SPIR-V: {self.args[0]}"


def require(condition: object, cause: str) -> None:
    if not condition:
        raise Malformed(cause)


def unsupported(what: str) -> NoReturn:
    raise CompileError(f"Eddy does not support SPIR-V's {what}")


def at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise CompileError(f"a shader may have at most {limit:,} {what}, and this one has more")
