"""Each recipe from a release to a score, and what its systems get to see."""

import base64
import json
import pickle
import re
import shutil
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from PIL import Image, PngImagePlugin

import earmark
from earmark.cli import main
from earmark_manifests.manifest import manifest_digest
from earmark_recipes.dish_bench.score import baseline
from earmark_recipes.dsb_ifeval import run as dsb
from earmark_recipes.dsb_ifeval.score import run as shipped
from earmark_recipes.omini_360 import run as omini
from earmark_recipes.omini_360.score.geometry import Pose
from earmark_recipes.omini_360.score.messages import PolicyInput
from earmark_scoring.release import Release
from earmark_scoring.running.questions import Audio, Reply
from earmark_scoring.running.runner import RunJob
from tests.scoring.running.server import Endpoint, completion, image_bytes, parts, sounds
from tests.support import ROOT, read_jsonl

TONE = Audio((0.3 * np.sin(np.arange(32_000) / 5)).astype(np.float32)[:, None], 16_000)
SPEECH = base64.b64encode(TONE.wav()).decode()
SPOKEN = completion(None, audio={"id": "a", "expires_at": 0, "data": SPEECH, "transcript": "I see"})


def submit(request):
    pose = re.findall(r"yaw (\d+), pitch (-?\d+)", parts(request, "text")[-1])[-1]
    return "submit({},{})".format(*pose) if len(request["messages"]) > 2 else "rotate(90,0)"


CASES = {
    "rir-bench-hard": ("constant", ["--limit=3"], lambda _: '{"t60_measured": 1}'),
    "dish-bench": ("constant", ["--tasks=C3_TEXTLOC", "--limit=1"], lambda _: "[1, 2, 3]"),
    "dsb-ifeval": ("pause-triggered", ["--level=L1", "--limit=2"], lambda _: SPOKEN),
    "omini-360": ("random-turn", ["--tasks=order", "--limit=2"], submit),
}


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def names_in(release):
    """Every id of an item, and every name of a media file or its folder that could say anything."""
    files = [p for p in release.rglob("*") if p.suffix in (".wav", ".flac", ".png")]
    names = {name for p in files for name in (p.name, p.stem, p.parent.name)}
    return {name for name in names if re.search("[_.0-9]", name)} | {release.name, "private"}


@pytest.mark.parametrize("recipe", CASES)
def test_a_baseline_and_an_endpoint_go_to_one_table(recipe, built, tmp_path, capsys):
    release, (name, subset, respond) = built(recipe), CASES[recipe]
    assert command("run", release, "--system", name, "--output", tmp_path / "base", *subset) == 0
    with Endpoint(respond) as endpoint:
        call = ["--system=chat:m", "--url", endpoint.url, "--param", "temperature=0", *subset]
        for _ in range(2):
            assert command("run", release, *call, "--output", tmp_path / "chat") == 0
    assert manifest_digest(release) in capsys.readouterr().out
    items = read_jsonl(tmp_path / "chat/items.jsonl")
    assert {item["status"] for item in items} == {"scored"}
    assert len(endpoint.requests) == len(read_jsonl(tmp_path / "chat/replies.jsonl")) >= len(items)
    assert {request["temperature"] for request in endpoint.requests} == {0}
    table = earmark.compare([tmp_path / "base", tmp_path / "chat"]).render("csv")
    assert all(name in table for name in ("base", "chat"))

    hidden = names_in(release) | {item[key] for item in items for key in ("id", "cluster")}
    for request in endpoint.requests:
        assert set(request) <= {"model", "messages", "temperature", "modalities", "audio"}
        text = re.sub(r"[\w+/=]{200,}", "", json.dumps(request))
        assert [name for name in hidden if name in text] == []
        for part, samples in zip(parts(request, "input_audio"), sounds(request), strict=True):
            assert len(base64.b64decode(part["data"])) == 44 + 2 * samples.size  # no room for a tag
        assert all(b"tEXt" not in image_bytes(part) for part in parts(request, "image_url"))


@pytest.mark.parametrize(
    ("recipe", "subset"),
    [("rir-bench-hard", {}), ("dish-bench", {"limit": 1}), ("omini-360", {"split": "validation"})],
)
def test_a_callable_can_reach_no_id_path_or_label(recipe, subset, built, tmp_path):
    release, seen = built(recipe), []
    subset = {"limit": 4} | subset

    def spy(question):
        # A pickle holds all that can be reached from the object. Arrays stay out of this one.
        seen.append(pickle.dumps(question, 5, buffer_callback=lambda _: False))
        return {"t60_measured": 1}

    score = earmark.run(release, spy, tmp_path, name="spy", **subset)
    hidden = names_in(release) | {"label", "gold", "answers", "t60_target", "candidates", "Path"}
    hidden |= {name for item in score.items for name in (item.id, item.cluster)}
    assert len(seen) == len(score.items)
    assert [name for name in hidden if any(name.encode() in each for each in seen)] == []


def test_a_file_loses_its_tags_and_all_outside_its_window(tmp_path):
    with soundfile.SoundFile(tmp_path / "a.wav", "w", 16_000, 1) as file:
        file.title = "long_t60"
        file.write(TONE.samples)
    job = RunJob(Release(tmp_path, "toy"), None, frozenset(), None, tmp_path)
    audio = job.audio("a.wav", 10, 20)
    assert b"long_t60" in (tmp_path / "a.wav").read_bytes()
    assert (len(audio.wav()), audio.samples.base) == (44 + 2 * 10, None)

    (notes := PngImagePlugin.PngInfo()).add_text("target", "yaw 90")
    Image.new("RGB", (64, 32)).save(tmp_path / "a.png", pnginfo=notes)
    seen = PolicyInput("Find it.", tmp_path / "a.png", (Pose(0, 0),), (), None)
    assert omini._question("HOS", seen, omini.render_view).images[0].info == {}


def test_no_row_can_send_a_file_from_elsewhere(copy_of, tmp_path):
    (tmp_path / "mine.wav").touch()
    (other := tmp_path / "other").mkdir()
    for root, said in (
        (copy_of("rir-bench-hard"), "not in the manifest"),
        (other, "link that leaves"),
    ):
        (root / "link.wav").symlink_to(tmp_path / "mine.wav")
        job = RunJob(Release(root, "rir-bench-hard"), None, frozenset(), None, tmp_path)
        with pytest.raises(earmark.InputError, match=said):
            job.file("link.wav")
        with pytest.raises(earmark.InputError, match="leaves the release"):
            job.file("../mine.wav")


def test_responses_come_in_no_order_of_category_and_as_stored(rirs, tmp_path):
    score = earmark.run(rirs, "schroeder", tmp_path)
    assert max(score.metrics["overall"].values()) < 1e-4
    categories = [row["id"].rpartition("_")[0] for row in read_jsonl(tmp_path / "replies.jsonl")]
    changes = sum(a != b for a, b in pairwise(categories))
    assert changes > 2 * len(set(categories))


def test_the_baselines_of_dish_bench_answer_as_the_shipped_ones(built, tmp_path):
    release, file = built("dish-bench"), tmp_path / "shipped.jsonl"
    for name, tasks in ("constant", "all"), ("intensity", "DOA"):
        earmark.run(release, name, tmp_path / name, tasks=tasks, limit=1)
        assert not baseline.main(
            [name, f"--root={release}", f"--output={file}", f"--tasks={tasks}"]
        )
        expected = read_jsonl(file)
        assert all(row in expected for row in read_jsonl(tmp_path / name / "predictions.jsonl"))


def test_an_agent_that_knows_the_targets_wins_the_closed_loop(built, tmp_path):
    release, targets = built("omini-360"), {}
    for row in read_jsonl(release / "private/test_episodes.jsonl"):
        (left, right), pitch = row["label"]["yaw"], np.mean(row["label"]["pitch"])
        goal = round(left + (right - left) % 360 / 2) % 360, round(pitch)
        targets[row["instruction"], row["initial_pose"]["yaw"]] = goal

    def oracle(question):
        first_yaw = int(re.search(r"view at yaw (\d+)", question.prompt)[1])
        yaw, pitch = targets[question.messages[1].parts[0], first_yaw]
        if len(question.images) == 2:
            return omini.stay(question)
        return f"rotate({yaw - question.query['yaw']},{pitch - question.query['pitch']})"

    won = earmark.run(release, oracle, tmp_path / "oracle", name="oracle", limit=3)
    lost = earmark.run(release, "stay", tmp_path / "stay", limit=3)
    assert [score.metrics["overall"]["success_rate"] for score in (won, lost)] == [1, 0]


def test_wrapped_replies_are_unparsed_and_count_under_extract(built, rirs, tmp_path):
    def chatty(question):
        if not question.task:
            return "<think>A hall.</think> T60 is about 1.5 s."
        action = "rotate(90,0)" if len(question.images) == 1 else omini.stay(question)[8:-9]
        return f"I will {action}."

    for release, tasks, steps in (rirs, None, 1), (built("omini-360"), "order", 2):
        folder, options = tmp_path / release.name, {"tasks": tasks, "limit": 2, "extract": True}
        score = earmark.run(release, chatty, folder, name="chatty", **options)
        assert (score.unparsed, score.extracted.unparsed) == (len(score.items), 0)
        assert len(read_jsonl(folder / "replies.jsonl")) == steps * len(score.items)
    with pytest.raises(earmark.InputError, match="not text"):
        earmark.run(built("dsb-ifeval"), "silent", tmp_path / "o", extract=True)
    assert not (tmp_path / "o").exists()


def test_an_episode_ends_after_ten_actions(built, tmp_path):
    options = {"name": "spinning", "tasks": "order", "limit": 1}
    score = earmark.run(built("omini-360"), lambda _: "rotate(9,0)", tmp_path, **options)
    assert len(read_jsonl(tmp_path / "replies.jsonl")) == 10 * len(score.items)


def test_sources_that_a_release_left_out_are_named_and_checked(copy_of, tmp_path):
    release = copy_of("omini-360")
    sources = shutil.move(release / "sources", tmp_path / "sources")
    lines = (release / "manifest.jsonl").read_text().splitlines(keepends=True)
    (release / "manifest.jsonl").write_text("".join(x for x in lines if '"sources/' not in x))
    with pytest.raises(earmark.InputError, match="name them with --sources"):
        earmark.run(release, "stay", tmp_path / "o", limit=1)
    assert not earmark.run(release, "stay", tmp_path / "o", limit=1, sources=sources).missing
    for file in sources.rglob("*.png"):
        file.write_bytes(b"other")
    with pytest.raises(earmark.InputError, match="not as it was at the build"):
        earmark.run(release, "stay", tmp_path / "o", limit=1, sources=sources)


def test_voice_agents_are_recorded_as_by_the_shipped_runner(built, tmp_path):
    release = built("dsb-ifeval")
    score = earmark.run(
        release, "pause-triggered", tmp_path / "a", level="L1", limit=2, concurrency=2
    )
    flags = [f"--root={release}", f"--output={tmp_path / 'b'}", "--agent=pause-triggered"]
    assert shipped.main([*flags, "--ids", *(item.id for item in score.items)]) == 0
    ours, theirs = (
        {p.name: p.read_bytes() for p in (tmp_path / f).iterdir()} for f in ("a/runs", "b")
    )
    assert ours == theirs

    (tmp_path / "a/runs" / f"{score.items[0].id}.stereo.wav").unlink()
    again = earmark.run(release, "pause-triggered", tmp_path / "a", level="L1", limit=2)
    assert again.items == score.items
    assert len(read_jsonl(tmp_path / "a/replies.jsonl")) == len(score.items) + 1


def test_a_voice_agent_may_be_a_command_that_fails_once(built, tmp_path):
    script = f'test -e {tmp_path}/tried && cp "$1" "$2"; touch {tmp_path}/tried'
    system = f"command:sh -c '{script}' {{instruction_file}} {{input}} {{output}}"
    options = {"level": "L1", "tasks": "LISTEN", "limit": 1}
    assert not earmark.run(built("dsb-ifeval"), system, tmp_path / "o", **options).missing
    assert read_jsonl(tmp_path / "o/replies.jsonl")[0]["attempts"] == 2


def test_a_spoken_conversation_goes_on_after_its_first_turn(built, tmp_path):
    queue = iter([SPOKEN, "text alone", (401, {}, {})])
    with Endpoint(lambda _: next(queue, SPOKEN)) as endpoint:
        options = {"url": endpoint.url, "level": "L1", "limit": 1, "concurrency": 1}
        with pytest.raises(earmark.InputError, match="401"):
            earmark.run(built("dsb-ifeval"), "chat:m", tmp_path, **options)
        assert not earmark.run(built("dsb-ifeval"), "chat:m", tmp_path, **options).missing
    first, second, *later = endpoint.requests
    assert first not in later
    assert later[1] == second
    assert [m["role"] for m in second["messages"]] == ["system", "user", "assistant", "user"]


def test_a_turn_based_agent_waits_for_a_pause_and_claims_only_what_it_played():
    asked = []

    def ask(question):
        asked.append(question())
        return Reply("one two three four", speech=SPEECH)  # 2 s

    agent, loud, quiet = dsb.TurnBased(ask), TONE.samples[:1600, 0], np.zeros(1600, np.float32)
    agent.start("", 16_000)
    frames = [quiet] * 9 + [loud] * 3 + [quiet] * 14 + [loud] + [quiet] * 3
    speaks = [agent.step(frame) is not None for frame in frames]
    assert speaks == [False] * 16 + [True] * 10 + [False] * 4
    assert agent.finish() == "one two"
    assert [len(question.audio[0].samples) for question in asked] == [(2 + 3 + 5) * 1600]


def test_the_whisper_example_is_short():
    assert len((ROOT / "examples/whisper_system.py").read_text().splitlines()) <= 30
