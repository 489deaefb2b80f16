"""A recipe's audit: a list of rules, each with its codes and the fields that it needs.

The same list runs on Earmark's releases and on other people's snapshots. There, a rule is skipped
if the source description does not name one of its fields, or if one of its tables cannot be read.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from earmark_audit.contents import Snapshot
from earmark_audit.sounds import Sounds
from earmark_audit.tables import Column
from earmark_schemas.errors import first_few

Run = Callable[[Snapshot], None]


@dataclass(frozen=True)
class Rule:
    """One check. `check` makes it, and explains the fields."""

    run: Run
    codes: Sequence[str]
    needs: Sequence[Column]
    conventions: Sequence[str]
    unless: Callable[[Snapshot], str | None] | None
    foreign_only: bool

    @property
    def undescribed(self) -> list[Column]:
        """The fields that it needs, and that the source description does not name."""
        return [need for need in self.needs if need.name not in need.table.described]


def check(
    *codes: str,
    needs: Iterable[Column] = (),
    conventions: Sequence[str] = (),
    unless: Callable[[Snapshot], str | None] | None = None,
    foreign_only: bool = False,
) -> Callable[[Run], Rule]:
    """Make a rule of a function that reports under `codes`, through `snapshot.report[code]`.

    `needs` has the fields that it reads, from `Table.fields`.
    `conventions` are further codes, which only warn on other people's snapshots.
    `unless` returns why the rule does not apply to a snapshot, or None. The report gives that
    reason, and stays complete.
    `foreign_only` marks what can still be asked of other people's snapshots, where a stricter rule
    needs fields that only ours are known to have.
    """
    return lambda run: Rule(
        run, (*codes, *conventions), tuple(needs), conventions, unless, foreign_only
    )


@dataclass(frozen=True)
class Checker:
    """What `Recipe.checker` refers to."""

    rules: Sequence[Rule]
    count: Callable[[Snapshot], Mapping[str, int]]
    """Count by the keys of summary.json. It is called after the rules."""
    never_checked: Mapping[str, str] = field(default_factory=dict)
    """Further codes to list as skipped on other people's snapshots, and what each would need."""
    sounds: Sounds | Callable[[Snapshot], Sounds] = field(default_factory=Sounds)
    """What is intended in its audio, which gets the checks that suit any audio after the rules."""

    def rules_for(self, *, foreign: bool) -> list[Rule]:
        """Return the rules that can run on other people's snapshots, or those for our releases."""
        return [r for r in self.rules if not (r.undescribed if foreign else r.foreign_only)]

    def codes(self, *, foreign: bool = False) -> set[str]:
        """Return the codes of those rules."""
        return {code for rule in self.rules_for(foreign=foreign) for code in rule.codes}

    def run(self, snapshot: Snapshot) -> Mapping[str, int]:
        """Run every rule that can run, say why the others cannot, and return the counts."""
        report, foreign = snapshot.report, snapshot.is_foreign
        runnable, due = self.codes(foreign=foreign), []
        for rule in self.rules if foreign else self.rules_for(foreign=False):
            if rule.unless and (reason := rule.unless(snapshot)):
                report.not_applicable |= dict.fromkeys(rule.codes, reason)
            elif foreign and rule.undescribed:
                for code in rule.codes:
                    if code not in runnable:
                        snapshot.skip_undescribed(code, first_few(rule.undescribed))
            else:
                report.declare(rule.conventions, "warning" if foreign else "error")
                report.declare(rule.codes)
                due.append(rule)
        for code, needed in self.never_checked.items() if foreign else ():
            snapshot.skip_undescribed(code, needed)
        for rule in due:
            _run(rule, snapshot)
        (self.sounds(snapshot) if callable(self.sounds) else self.sounds).check(snapshot)
        return self.count(snapshot)


def _run(rule: Rule, snapshot: Snapshot) -> None:
    """A rule that lacked part of its input may fail, but it cannot pass."""
    known = len(snapshot.unread)
    tables = [snapshot.records(need.table) for need in rule.needs if snapshot.is_foreign]
    # Our own rows are read by the rule, which may stream them. It gets the well-formed ones.
    if all(table.whole for table in tables):
        rule.run(snapshot)
    for path in snapshot.unread[known : known + 1]:
        for code in rule.codes:
            snapshot.report.not_applicable.pop(code, None)
            snapshot.report.declared(code).skip(f"{path} could not be read in full")
