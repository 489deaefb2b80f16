import platform

import pytest

from tests.support import run

WITHOUT_AVX2_AND_FMA = {
    "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_NAME": "nehalem",
    "NUMBA_CPU_FEATURES": "",
    "OPENBLAS_CORETYPE": "Nehalem",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4,-AVX512F",
}
PROBE = """
import numba, numpy
fused = numba.njit(fastmath=True)(lambda a, b, c: a * b + c)
fused(1.0, 2.0, 3.0)
print(numpy._core._multiarray_umath.__cpu_features__["X86_V3"])
print("vfmadd" in fused.inspect_asm(fused.signatures[0]))
"""

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="is about x86")


def test_the_switches_work():
    if run("python", "-c", PROBE).stdout.split() != ["True", "True"]:
        pytest.skip("this CPU has no AVX2 and FMA to turn off")
    assert run("python", "-c", PROBE, env=WITHOUT_AVX2_AND_FMA).stdout.split() == ["False"] * 2


def test_every_audit_passes_and_rir_bench_hard_keeps_its_bytes(differences, tmp_path):
    done = run("earmark", "build", "--preset=smoke", "--out", tmp_path, env=WITHOUT_AVX2_AND_FMA)
    assert done.returncode == 0, done.stderr
    found = differences(tmp_path)
    for recipe, diff in found.items():
        print(recipe, diff.as_text(), sep="\n")
    assert "rir-bench-hard" not in found
