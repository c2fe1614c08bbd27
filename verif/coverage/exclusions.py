"""Lines that no program can cover, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Exclusion:
    """Every line of `file` that has one of `texts` in it. An edit elsewhere does not move it."""

    file: str
    texts: tuple[str, ...]
    reason: str


EXCLUSIONS = ()


def apply(sources, exclusions=EXCLUSIONS):
    """Excuses the lines that were missed. Gives each exclusion's files and lines."""
    used = {exclusion: [] for exclusion in exclusions}
    for exclusion, lines in used.items():
        for source in (each for each in sources if each.path.match(exclusion.file)):
            for line in source.lines:
                if line.missed and any(text in line.text for text in exclusion.texts):
                    line.excuse = exclusion.reason
                    lines.append((source, line))
    return used
