"""When each directive was really in force, which its planned window does not tell."""

from trafficlab.directives.types import Directive


class History:
    def __init__(self) -> None:
        self._spans: list[tuple[Directive, int | None, float, float]] = []
        self._open: dict[tuple[Directive, int | None], float] = {}

    def open(self, directive: Directive, phase: int | None, now_s: float) -> None:
        self._open[directive, phase] = now_s

    def close(self, directive: Directive, phase: int | None, now_s: float) -> None:
        self._spans.append((directive, phase, self._open.pop((directive, phase)), now_s))

    def rows(self, now_s: float) -> list[dict[str, object]]:
        """JSON-ready spans by their beginning. Those still open end at `now_s`."""
        spans = self._spans + [(*key, begin_s, now_s) for key, begin_s in self._open.items()]
        return [
            {
                "kind": directive.kind,
                "role": directive.role,
                "call": directive.call,
                "light": directive.light,
                "phase": phase,
                "begin_s": begin_s,
                "end_s": end_s,
                "amount": directive.amount,
                "ev": directive.ev,
            }
            for directive, phase, begin_s, end_s in sorted(spans, key=lambda span: span[2])
            if end_s > begin_s
        ]
