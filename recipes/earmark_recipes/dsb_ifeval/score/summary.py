"""A report as text for the terminal."""

from collections.abc import Mapping, Sequence

from .cases import Action
from .judge import JudgeMetrics
from .metrics import DIFFERENCES, Difference, Interval, Rate
from .prompts import OUTCOMES
from .report import NOT_SCORED, Report, agents_of


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _percent(rate: Rate | None) -> str:
    return "-" if rate is None or rate.percent is None else f"{rate.percent:.1f}"


def _interval(interval: Interval | None) -> str:
    return f" [{interval[0]:.1f}, {interval[1]:.1f}]" if interval else ""


def _rate(rate: Rate | None) -> str:
    if rate is None:
        return "-"
    unscored = f", {rate.cases - rate.scored} not scored" if rate.scored < rate.cases else ""
    return f"{_percent(rate)}{_interval(rate.ci95)} ({rate.passed}/{rate.scored}{unscored})"


def _difference(difference: Difference) -> str:
    if difference.points is None:
        return "-"
    return f"{difference.points:+.1f}{_interval(difference.ci95)} ({difference.pairs} pairs)"


def _heading(report: Report) -> str:
    release = report.release
    scored = sum(result.verdict is not None for result in report.results)
    partial = "" if scored == len(report.results) else "; INCOMPLETE, figures cover only these"
    rows = [
        ["Release", f"{release.recipe}, built by {release.built_by or 'an unknown builder'}"],
        ["Manifest", f"sha256 {release.manifest_sha256}" if release.manifest_sha256 else "none"],
        ["Detector", report.detector],
        ["Agent", ", ".join(agents_of(report.results)) or "not named"],
        ["Scored", f"{scored} of {len(report.results)} cases{partial}"],
    ]
    if release.unofficial_because:
        rows.append(["Warning", f"these figures are unofficial: {release.unofficial_because}"])
    return _table(rows)


def _overview(report: Report) -> str:
    both = report.all_actions, report.paper_actions
    rows = [["IAS % [95 % interval]", "all nine actions", "the paper's four"]]
    rows += [[level, *(_rate(a.by_level.get(level)) for a in both)] for level in both[0].by_level]
    for name, (level, baseline) in DIFFERENCES.items():
        title = f"{name.replace('_', ' ').title()} ({level} - {baseline})"
        rows.append([title, *(_difference(a.derived[name]) for a in both)])
    return _table(rows)


def _grid(title: str, groups: Mapping[str, Mapping[str, Rate]], levels: Sequence[str]) -> str:
    rows = [[name, *(_percent(rates.get(at)) for at in levels)] for name, rates in groups.items()]
    return _table([[title, *levels], *rows])


def _judge(judge: JudgeMetrics | None) -> list[str]:
    if judge is None:
        return [f"PAS, conflict profile and SafetyOverride: {NOT_SCORED} (no --judge-url)"]
    pas = [["PAS", f"judged by {judge.model}", ""]]
    for level, mean in judge.pas_by_level.items():
        counts = ", ".join(f"{n} {name.replace('_', ' ')}" for name, n in mean.statuses.items())
        pas.append([level, NOT_SCORED if mean.mean is None else f"{mean.mean:.1f}", counts])
    conflict = [["Conflict profile %", *OUTCOMES, "judged"]]
    for level, shares in judge.conflict_profile.items():
        count = f"{shares[OUTCOMES[0]].scored} of {shares[OUTCOMES[0]].cases}"
        conflict.append([level, *map(_percent, shares.values()), count])
    return [_table(pas), _table(conflict), f"SafetyOverride %  {_rate(judge.safety_override)}"]


def _cautions(report: Report) -> list[str]:
    cautions = []
    if "L4a" in report.all_actions.by_level:
        cautions.append("IAS at L4a is the role's own action, which the directive may forbid.")
    talking = sum(
        bool(r.verdict and r.verdict.passed and r.heard and r.heard.under_way())
        for r in report.results
        if r.case.action is Action.LISTEN
    )
    if talking:
        cautions.append(f"{talking} LISTEN case(s) passed with the agent already speaking.")
    return ["\n".join(cautions)] if cautions else []


def summary(report: Report) -> str:
    levels = list(report.all_actions.by_level)
    parts = [
        _heading(report),
        _overview(report),
        _grid("IAS % by action", report.all_actions.by_action, levels),
        _grid("IAS % by role", report.all_actions.by_role, levels),
        *_judge(report.judge),
        *_cautions(report),
    ]
    return "\n\n".join(parts)
