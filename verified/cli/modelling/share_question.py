"""What `verified shares` is asked."""

from dataclasses import dataclass

SHAPES = ("ellipsoid", "box", "estimate")


@dataclass(frozen=True)
class ShareQuestion:
    data: str
    coefficients: str
    scenario: tuple[str, ...]
    no_baseline: bool
    classes: str | None
    covariance: str | None
    shape: str | None
    level: str | None
    errors: str | None
    tol: float | None
    timeout: float

    @property
    def is_change(self) -> bool:
        return bool(self.scenario) and not self.no_baseline
