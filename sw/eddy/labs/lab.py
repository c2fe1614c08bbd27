"""What a lab declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .attempt import Attempt


@dataclass(frozen=True)
class Step:
    """`check` raises `Failed`, or returns a line that says what it measured.

    It is skipped unless the earlier steps that it `needs` have passed. It may use `cpu_seconds` in
    the checker's own process, which ends a student's endless loop and leaves builds out.
    """

    name: str
    check: Callable[[Attempt], str]
    needs: Sequence[str] = ()
    cpu_seconds: float = 45


@dataclass(frozen=True)
class Lab:
    """`home` is the lab's package. Its name, `lab04_coalescing`, gives the number and the name."""

    home: Path
    title: str
    steps: Sequence[Step]
    prepare: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    """What to fetch or build beforehand. Labs that need the same thing give it the same name."""
    generate: Callable[[int], Mapping[str, str]] | None = None
    """More starter files, by name, from the seed that the student's folder keeps."""
    seconds: float = 300
    """On the clock, for grading one folder. It includes builds of the student's hardware."""

    @property
    def number(self) -> int:
        return int(self.home.name.partition("_")[0].removeprefix("lab"))

    @property
    def name(self) -> str:
        return self.home.name.partition("_")[2].replace("_", "-")

    @property
    def starter(self) -> Path:
        return self.home / "starter"

    def files(self, seed: int) -> dict[str, bytes]:
        """What a student starts with."""
        paths = (path for path in sorted(self.starter.rglob("*")) if path.is_file())
        found = {path.relative_to(self.starter).as_posix(): path for path in paths}
        files = {name: p.read_bytes() for name, p in found.items() if "__pycache__" not in name}
        made = self.generate(seed) if self.generate else {}
        return files | {name: text.encode() for name, text in made.items()}
