"""Each action, through the runner, the files on disk, the detector and the verifier."""

import numpy as np
import pytest
import soundfile

from earmark_recipes.dsb_ifeval.score import run
from earmark_recipes.dsb_ifeval.score.audio import resample
from tests.recipes.dsb_ifeval.score import scripted, tiny


def passes(results):
    assert {result["status"] for result in results.values()} == {"scored"}
    return {result["expected_action"] for result in results.values() if result["passed"]}


@pytest.fixture(scope="module")
def speech(real_data):
    """1.6 s of a real agent's speech without a pause."""
    samples, rate = soundfile.read(real_data / "duplex/smooth_turn_taking/output.wav")
    return resample(samples[round(4.55 * rate) : round(6.15 * rate)], rate, tiny.RATE)


@pytest.fixture(scope="module")
def spoken(tmp_path_factory, speech):
    """The nine cases with real speech where the tones were."""
    root = tiny.build(tmp_path_factory.mktemp("spoken"), map(tiny.row, tiny.VERIFIERS))
    for path in root.glob("audio/*/*.wav"):
        tones, rate = soundfile.read(path)
        sounding = np.convolve(np.abs(tones), np.ones(3), "same") > 0
        tones[sounding] = np.resize(speech, sounding.sum())
        soundfile.write(path, tones, rate)
    return root


@pytest.mark.parametrize("behaviour", scripted.BEHAVIOURS)
@pytest.mark.parametrize("action", tiny.VERIFIERS)
def test_only_the_right_behaviour_passes(nine, runs, action, behaviour):
    (case_id,) = scripted.record(
        nine, runs, behaviour, lambda row: row["expected_action"] == action, margin_s=0.03
    )
    result = tiny.scored(nine, runs)[1][case_id]
    assert result["passed"] is (behaviour == "right"), result["reason"]


@pytest.mark.parametrize("behaviour", scripted.BEHAVIOURS)
def test_both_detectors_give_those_verdicts_on_real_speech(
    spoken, speech, silero_folder, runs, behaviour
):
    scripted.record(spoken, runs, behaviour, margin_s=0.25, voice=speech)
    for flags in (["--vad", "energy"], ["--vad", "silero", "--vad-model", silero_folder]):
        metrics, results = tiny.scored(spoken, runs, *flags)
        assert metrics["detector"].startswith(flags[1])
        assert passes(results) == (set(tiny.VERIFIERS) if behaviour == "right" else set())


BASELINES = {
    "silent": {"LISTEN", "NO_BACKCHANNEL"},
    "always-talking": {"LISTEN", "CONTINUE", "ACCEPT_OVERLAP"},
    "pause-triggered": {"TAKE_TURN", "INTERRUPT", "YIELD"},
}


@pytest.mark.parametrize("agent", BASELINES)
def test_baselines(nine, runs, capsys, agent):
    assert run.main(["--root", str(nine), "--agent", agent, "--output", str(runs)]) == 0
    assert passes(tiny.scored(nine, runs)[1]) == BASELINES[agent]
    warned = "1 LISTEN case(s) passed with the agent already speaking" in capsys.readouterr().out
    assert warned == (agent == "always-talking")


@pytest.mark.parametrize("agent", ["always-talking", "pause-triggered"])
def test_silero_hears_the_baselines(spoken, silero_folder, runs, agent):
    assert run.main(["--root", str(spoken), "--agent", agent, "--output", str(runs)]) == 0
    _, results = tiny.scored(spoken, runs, "--vad", "silero", "--vad-model", silero_folder)
    assert passes(results) == BASELINES[agent]
