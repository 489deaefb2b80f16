"""Whether a release may be shown to everyone."""

from contextlib import suppress

from earmark.hub.candidate import Candidate
from earmark_builders.spine.licenses import combined_license
from earmark_manifests.documents import read_card_header
from earmark_schemas.errors import GateError, InputError, first_few
from earmark_schemas.provenance import InputRecord, ModelRecord, Provenance

_UNSETTLED = ("unknown", "other")


def require_redistributable(candidate: Candidate, way_out: str) -> None:
    """`way_out` says how to publish it in private."""
    provenance = candidate.provenance
    if obstacle := _in_provenance(provenance) if provenance else _in_card(candidate):
        raise GateError(f"the release may not be made public: {obstacle}; or {way_out}")


def _in_provenance(provenance: Provenance) -> str | None:
    records: list[InputRecord | ModelRecord] = [*provenance.inputs, *provenance.models]
    if undeclared := [record.role for record in records if not record.license]:
        return (
            f"no licence is declared for {first_few(undeclared)}. Declare it with the config key "
            "that ends in _license, and build again"
        )
    terms = [record.license for record in records]
    if provenance.license not in _UNSETTLED and combined_license(terms) not in _UNSETTLED:
        return None
    closed = [record for record in records if combined_license([record.license]) in _UNSETTLED]
    named = first_few(f"{record.role}: {record.license}" for record in closed or records)
    return (
        f"the terms of what it was made from ({named or provenance.license}) are not known to "
        "allow redistribution as one work. Build it from other input"
    )


def _in_card(candidate: Candidate) -> str | None:
    """With no provenance, the publisher's own statement is all that there is."""
    with suppress(InputError):
        match read_card_header(candidate.root / "README.md"):
            case {"license": str(name) | [str(name)]} if name.lower() not in ("", *_UNSETTLED):
                return None
    return "README.md declares no licence. Put a Hub id under `license` in its header, and seal it"
