"""`earmark extend kw-asr`: audits a base release, extends it, audits that, and releases it."""

import shutil
from contextlib import ExitStack
from pathlib import Path

from earmark_audit.auditor import audit_payload, audit_release
from earmark_audit.authorship import PROVENANCE, earmark_trace
from earmark_builders.spine.promotion import promote, recover, sole_builder
from earmark_builders.spine.stages.audit import audit_and_seal
from earmark_manifests.files import copy_file, empty_folder
from earmark_manifests.manifest import MANIFEST, describe_files, manifest_digest
from earmark_manifests.readers import read_json
from earmark_manifests.tables import parse_row
from earmark_manifests.tree import list_files
from earmark_recipes.dish_bench.build.extend import extend
from earmark_recipes.dish_bench.build.stored import dish_provenance
from earmark_recipes.dish_bench.check.identity import UPLOAD_PROOF
from earmark_recipes.dish_bench.extension_foreign import extend_foreign
from earmark_recipes.dish_bench.schema import Settings, layout
from earmark_schemas.errors import GateError, InputError

NAME = "dish-bench"


def extend_release(
    release: Path, out: Path, utterances: Path | None = None, upload_proof: Path | None = None
) -> Path:
    """Return the extended release, OUT/releases/dish-bench. It appears whole or not at all.

    `utterances` is a table of scene, speaker, start_s, end_s and text, for a base from elsewhere.
    `upload_proof` is the base's, to be archived with its manifest.
    """
    base, out = release.resolve(), out.resolve()
    target, work = out / "releases" / NAME, out / "work" / NAME
    staging, report_file = work / "extending", out / "reports" / f"{NAME}.audit.json"
    if out.is_relative_to(base) or base.is_relative_to(staging) or base in target.parents:
        raise InputError("overlaps the base release; choose another --out", out)
    with sole_builder(out, [NAME]), ExitStack() as stack:
        recover(target, work)
        _require_base(base, utterances)
        stack.callback(shutil.rmtree, staging, ignore_errors=True)
        empty_folder(staging)
        if upload_proof:
            _require_proof_of(base, upload_proof)
            copy_file(upload_proof, staging / UPLOAD_PROOF)
        if utterances:
            extend_foreign(base, utterances, staging, report_file)
        else:
            _extend_own(base, staging, report_file)
        promote(staging, target, work)
    return target


def _require_base(base: Path, utterances: Path | None) -> None:
    files = list_files(base)
    if any(path.startswith((layout.KW_ASR, layout.ARCHIVE)) for path in files):
        raise InputError(
            "already has KW-ASR; name a base release, as built with dish-bench.kw_asr=false", base
        )
    is_ours = earmark_trace(base) == PROVENANCE
    if is_ours and utterances:
        raise InputError("has its own transcripts; leave out --utterances", base)
    if not is_ours and not utterances:
        raise InputError(
            "was not built by Earmark, so its transcripts are unknown; give --utterances FILE, a "
            "table with the columns scene, speaker, start_s, end_s and text",
            base,
        )


def _require_proof_of(base: Path, proof: Path) -> None:
    """Another tool's proof may have any form."""
    match read_json(proof):
        case {"manifest_sha256": str(named)} if (base / MANIFEST).is_file():
            if named != manifest_digest(base):
                message = f"is the proof of another release ({named[:12]!a}); name that of {base}"
                raise InputError(message, proof)


def _extend_own(base: Path, root: Path, report_file: Path) -> None:
    provenance = dish_provenance(base)
    if not (report := audit_release(base, {}, None, strict=False)).ok:
        shown = report.excerpt()
        raise GateError(f"the base release fails its audit, so it was not extended\n{shown}")
    extend(parse_row(Settings, provenance.config, base / PROVENANCE), base, root)
    audit_and_seal(audit_payload, root, describe_files(root, list_files(root)), report_file, {})
