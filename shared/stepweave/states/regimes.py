"""Who may write where. Paths here start at the record's root, and `"*"` in one matches any segment."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from stepweave.errors import Invalid
from stepweave.states.model import ANY, APPEND, Path, shown
from stepweave.states.ops import Op


@dataclass(frozen=True)
class Regimes:
    rules: dict[Path, str]

    def require_composing(self, ops: Iterable[Op]) -> None:
        """Refuses an op that could undo what other writers composed."""
        for op in (op for op in ops if op.op in ("set", "remove") and not op.empty):
            for rule in self._touched(op.path, "composing"):
                if op.op != "set" or op.path[len(rule) :] != (APPEND,):
                    raise Invalid(
                        f"`{op.op}` {shown(op.path)} is refused, because {shown(rule)} is a composing path. "
                        'Use a keyed op or `add`, or append with a path that ends in "-".'
                    )

    def require_claimed(self, ops: Iterable[Op], declared: list[Path]) -> None:
        """Refuses a write to a single-writer path that the check of the binding did not count this writer for."""
        held = list(self.claims(declared))
        for op in (op for op in ops if not op.empty):
            paths = [(*op.path, key) for key in op.value] if op.op == "set_by_key_each" else [op.path]
            for rule, wanted in self.claims(paths):
                if not any(rule == other and _within(wanted, claim) for other, claim in held):
                    raise Invalid(
                        f"`{op.op}` {shown(op.path)} is refused, because {shown(rule)} has a single writer. "
                        "Declare the path in the program's `writes`, or name its template in the binding."
                    )

    def claims(self, paths: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
        """The single-writer rules that writing these paths touches, each with the part of it that is written."""
        for path in paths:
            for rule in self._touched(path, "single"):
                narrowed = (mine if step == ANY else step for step, mine in zip(rule, path, strict=False))
                yield rule, (*narrowed, *rule[len(path) :])

    def _touched(self, path: Path, regime: str) -> list[Path]:
        """The rule that governs the path, and those below it."""
        over = [rule for rule in self.rules if _within(path, rule)]
        governing = max(over, key=lambda rule: (len(rule), [step != ANY for step in rule]), default=None)
        below = [rule for rule in self.rules if rule not in over and overlap(rule, path)]
        return [rule for rule in [governing, *below] if rule is not None and self.rules[rule] == regime]


def overlap(one: Path, other: Path) -> bool:
    return all(a == b or ANY in (a, b) for a, b in zip(one, other, strict=False))


def _within(path: Path, pattern: Path) -> bool:
    return len(path) >= len(pattern) and all(step in (ANY, mine) for step, mine in zip(pattern, path, strict=False))
