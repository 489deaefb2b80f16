"""Plant each fault in a copy of a release, audit it, and print the share that is caught.

python -m benchmarks.faults RELEASE... [--only TEXT]
"""

import argparse
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import earmark
from benchmarks.faults import Fault
from earmark_audit.auditor import read_provenance
from tests.forgery import vouch_for

# Any of these shows that the fault was planted carelessly, and proves nothing about the checks.
BOOKKEEPING = ("bytes.", "schema.", "count.summary", "link.copy")


def codes_found(release: Path, fault: Fault) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(release, Path(scratch) / release.name))
        fault.apply(root)
        vouch_for(root)
        findings = earmark.audit(root).findings
    return sorted({f.code for f in findings if f.severity == "error" or fault.is_one_word})


def all_are_caught(release: Path, only: str) -> bool:
    recipe = read_provenance(release).recipe
    if not (report := earmark.audit(release, strict=True)).ok:
        sys.exit(report.as_text())
    noticed = {finding.code for finding in report.findings}
    caught: dict[bool, list[bool]] = {False: [], True: []}
    for fault in import_module(f"benchmarks.faults.{recipe.replace('-', '_')}").FAULTS:
        if only in fault.name:
            codes = codes_found(release, fault)
            if fault.is_one_word:  # doubts about the sound release do not count
                codes = [code for code in codes if code not in noticed]
            is_careless = any(code.startswith(BOOKKEEPING) for code in {*codes} - {fault.own_code})
            verdict = "CARELESS" if is_careless else "caught" if codes else "MISSED"
            caught[fault.is_one_word].append(verdict == "caught")
            print(f"  {verdict:8}  {fault.origin:9}  {fault.name}: {', '.join(codes)}", flush=True)
    faults, words = caught[False], caught[True]
    apart = f"; single replaced words: {sum(words)} of {len(words)}" if words else ""
    print(f"{recipe}: {sum(faults)} of {len(faults)} faults caught{apart}")
    return all(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="+", type=Path, help="built with the preset smoke")
    parser.add_argument("--only", default="", help="the faults whose names hold this text")
    options = parser.parse_args()
    verdicts = [all_are_caught(release, options.only) for release in options.releases]
    sys.exit(0 if all(verdicts) else 1)
