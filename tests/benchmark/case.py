"""What a case of the benchmark is given, and what it yields."""

from dataclasses import dataclass
from pathlib import Path

from client import Client

Row = dict[str, str | int | float | None]


@dataclass
class Setup:
    client: Client
    files: list[Path]
    views: list[str]
    budget: str
    tracks: str
    size: int
    runs: int
    scale: float  # of the generated cases: 1 is the full size
    geant4: str | None
    load_client: str | None

    @property
    def largest(self) -> int:
        """The side of the largest image."""
        return max(32, round(8192 * self.scale**0.5))
