"""Picks launches for the RTL, as `--rtl` does."""

import re
from dataclasses import dataclass
from typing import Self

from eddy.base.errors import ConfigError

_FORM = re.compile(
    r"(?:(?P<kernel>[^@\d-][^@]*)(?:@(?=.)|$))?(?:(?P<first>\d{1,18})(?P<to>-(?P<last>\d{1,18})?)?)?"
)


@dataclass(frozen=True)
class Choice:
    """Launches `first` to `last`, counted from 1: those of one kernel, or else of the program."""

    text: str
    kernel: str | None
    first: int
    last: int | None

    @classmethod
    def parse(cls, text: str) -> Self:
        if text and (found := _FORM.fullmatch(text)):
            first = int(found["first"] or 1)
            end = found["last"] if found["to"] else found["first"]
            last = None if end is None else int(end)
            if first >= 1 and (last is None or last >= first):
                return cls(text, found["kernel"], first, last)
        raise ConfigError(
            f"--rtl takes a kernel's name, launches counted from 1 such as 3, 3-5 or 3-, or both, "
            f"as in matmul@3-5; not {text!r}"
        )

    def picks(self, kernel: str, of_program: int, of_kernel: int) -> bool:
        """Whether it has a launch, which is number `of_program` of all and `of_kernel` of these.

        A name stands for each instance of a template too.
        """
        if self.kernel not in (None, kernel, kernel.partition("<")[0]):
            return False
        number = of_program if self.kernel is None else of_kernel
        return self.first <= number <= (self.last or number)
