"""The audit of DSB-IFEval: rows against the released spec, and audio against the rows."""

from collections import Counter

from earmark_audit.release import Release
from earmark_recipes.dsb_ifeval.check.cases import check_cases, check_completeness, check_links
from earmark_recipes.dsb_ifeval.check.listening import listen
from earmark_recipes.dsb_ifeval.check.scripts import check_scripts
from earmark_recipes.dsb_ifeval.check.spec import read_spec
from earmark_recipes.dsb_ifeval.schema import Settings
from earmark_recipes.dsb_ifeval.schema.rows import MANIFEST, SCRIPTS, ManifestRow, ScriptRow
from earmark_schemas.findings import Report

CODES = (
    "schema.row",
    "schema.spec",
    "schema.audio",
    "link.id",
    "link.path",
    "link.orphan",
    "link.copy",
    "link.siblings",
    "link.shared_audio",
    "count.config",
    "leak.persona",
    "label.instruction",
    "label.action",
    "label.script",
    "label.words",
    "label.timeline",
    "label.window",
    "signal.length",
    "signal.silence",
    "signal.speech",
)


def check(release: Release, report: Report) -> Counter[str]:
    cases = release.rows(MANIFEST, ManifestRow, report["schema.row"])
    scripts = release.rows(SCRIPTS, ScriptRow, report["schema.row"])
    spec, settings = read_spec(release, report["schema.spec"]), None
    with report["count.config"].reading("provenance.json"):
        settings = release.settings(Settings)

    check_links(release, cases, scripts, report)
    if spec:
        check_cases(spec, cases, report)
        check_scripts(spec, scripts, cases, report)
    if spec and settings:
        check_completeness(spec, settings.options, cases, scripts, report)
    if settings:
        listen(release, settings, scripts, report)

    counts = Counter(
        cases=len(cases),
        scripts=len(scripts),
        interactions=len({(case.role_id, case.probe_id, case.instance) for case in cases}),
        roles=len({case.role_id for case in cases}),
    )
    counts.update(f"level.{case.level}" for case in cases)
    counts.update(f"action.{case.expected_action}" for case in cases)
    return counts
