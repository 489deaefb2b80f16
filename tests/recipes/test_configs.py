"""A config either builds or is refused before rendering. tests/lab draws more, for every recipe."""

import pytest
from hypothesis import Phase, given, settings

from tests.configs import builds_or_is_refused_before_rendering, responses

LONG_PAUSES = {"speech.sentence_pause_s": 1.2, "speech.limits.max_silence_s": 1.5}
EASY_TEST_HARD = {"long_t60": [1.1, 1.2], "corridor": [2.5, 3], "near_boundary": [2, 3]}


@pytest.mark.slow
@settings(max_examples=5, phases=[Phase.generate])
@given(responses())
def test_any_ranges_of_t60(builds_folder, keys):
    builds_or_is_refused_before_rendering("rir-bench-hard", keys, builds_folder / "speech-cache")


@pytest.mark.parametrize(
    ("recipe", "keys", "remedy"),
    [
        ("dsb-ifeval", LONG_PAUSES, "speech.sentence_pause_s is 1.2"),
        ("rir-bench-hard", {"rir-bench-hard.t60_s": EASY_TEST_HARD}, "raise long_t60"),
    ],
)
def test_a_config_that_no_audit_would_pass_is_refused(builds_folder, recipe, keys, remedy):
    cache = builds_folder / "speech-cache"
    assert remedy in builds_or_is_refused_before_rendering(recipe, keys, cache)
