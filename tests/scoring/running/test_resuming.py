"""Kills, other systems in the same folder, and files that are not ours."""

import json
import signal

import pytest

import earmark
from earmark_manifests.files import locked
from tests.scoring.running.server import Endpoint
from tests.support import read_jsonl, run

ANSWER = {"t60_measured": 1.5}


class Counting:
    def __init__(self, answer=lambda question: ANSWER, stop_at=None):
        self.answer, self.stop_at, self.questions = answer, stop_at, []

    def __call__(self, question):
        if len(self.questions) == self.stop_at:
            raise KeyboardInterrupt
        self.questions.append(question)
        return self.answer(question)


def ask(release, system, folder, **options):
    return earmark.run(release, system, folder, name="counting", **options)


def test_a_killed_command_goes_on(rirs, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import os\n"
        "def answer(question):\n"
        "    with open('asked', 'a') as file:\n"
        "        print(question.audio[0].digest, file=file)\n"
        "    if len(open('asked').readlines()) == 4:\n"
        "        os.kill(os.getpid(), 9)\n"
        "    print('thinking')\n"
        "    return {'t60_measured': 1}\n"
    )
    call = (
        "python",
        "-P",
        "-m",
        "earmark",
        "run",
        rirs,
        "--system=mine:answer",
        "--output=o",
    )
    assert run(*call, cwd=tmp_path).returncode == -signal.SIGKILL
    done = run(*call, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "3 kept from before" in done.stderr
    assert "thinking" not in done.stdout
    asked, items = (tmp_path / "asked").read_text().split(), read_jsonl(tmp_path / "o/items.jsonl")
    assert len(asked) - 1 == len(set(asked)) == len(items)
    assert asked[3] == asked[4]


@pytest.mark.parametrize(("lost_bytes", "asked_again"), [(0, 0), (1, 0), (2, 1), (40, 1)])
def test_a_kill_within_a_line_costs_that_line_at_most(lost_bytes, asked_again, rirs, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        ask(rirs, Counting(stop_at=3), tmp_path)
    file = tmp_path / "replies.jsonl"
    file.write_bytes(file.read_bytes()[: file.stat().st_size - lost_bytes])
    score = ask(rirs, system := Counting(), tmp_path)
    assert len(system.questions) == len(score.items) - 3 + asked_again
    assert sorted(row["id"] for row in read_jsonl(file)) == sorted(i.id for i in score.items)


def test_a_damaged_line_is_named_and_kept(rirs, tmp_path):
    ask(rirs, Counting(), tmp_path, limit=2)
    file = tmp_path / "replies.jsonl"
    file.write_bytes(damaged := b"{\n" + file.read_bytes())
    with pytest.raises(earmark.InputError, match=r"replies\.jsonl:1: is damaged"):
        ask(rirs, Counting(), tmp_path)
    assert file.read_bytes() == damaged


def test_an_episode_goes_on_at_the_view_where_it_stopped(built, tmp_path):
    def wander(question):
        return "<answer>rotate(40,5)</answer>" if question.query["pitch"] < 15 else "submit(0,0)"

    def views(*systems):
        return [(q.prompt, q.images[-1].tobytes()) for s in systems for q in s.questions]

    release, options = built("omini-360"), {"tasks": "order", "limit": 1}
    whole, before, after = Counting(wander), Counting(wander, stop_at=2), Counting(wander)
    expected = ask(release, whole, tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        ask(release, before, tmp_path / "cut", **options)
    assert ask(release, after, tmp_path / "cut", **options).items == expected.items
    assert views(before, after) == views(whole)
    assert len(whole.questions) == 4 * len(expected.items)


def test_a_trial_on_a_few_items_counts_towards_the_whole_run(rirs, tmp_path):
    system = Counting()
    sizes = [len(ask(rirs, system, tmp_path, limit=limit).items) for limit in (2, None, 2)]
    assert sizes[0] == sizes[2] < sizes[1] == len(system.questions)


def test_a_dead_system_is_given_up_and_its_items_do_not_block_the_next_run(rirs, tmp_path):
    def tiring(question):
        return ANSWER if len(first.questions) == 1 else 1 / 0

    first, second = Counting(tiring), Counting()
    score = ask(rirs, first, tmp_path, retries=0)
    assert (len(first.questions), score.missing) == (11, len(score.items) - 1)
    assert not ask(rirs, second, tmp_path).missing
    assert [q.audio for q in second.questions[-10:]] == [q.audio for q in first.questions[1:]]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"system": "chat:other"}, 'chat was "m", and is "other"'),
        ({"system": "chat:other", "same_system": True}, "chat was"),
        ({"system": "constant", "url": None}, "another system"),
        ({"params": {"temperature": 1}}, "params was"),
        ({"channels": "split"}, "channels was"),
        ({"release": "edited"}, "another release .manifest_sha256 was"),
    ],
)
def test_another_system_option_or_release_is_refused(change, said, rirs, copy_of, tmp_path):
    if "release" in change:
        change = {"release": copy_of("rir-bench-hard")}
        (change["release"] / "README.md").write_text("Another.")
        rows = read_jsonl(manifest := change["release"] / "manifest.jsonl")
        manifest.write_text("".join(json.dumps(r) + "\n" for r in rows if r["path"] != "README.md"))
    with Endpoint(lambda _: json.dumps(ANSWER)) as endpoint:
        call = {"release": rirs, "system": "chat:m", "url": endpoint.url, "output": tmp_path / "o"}
        earmark.run(**call, limit=1)
        before = {path: path.read_bytes() for path in call["output"].iterdir()}
        with pytest.raises(earmark.EarmarkError, match=said):
            earmark.run(**call | change)
    assert {path: path.read_bytes() for path in call["output"].iterdir()} == before


def test_an_edited_script_goes_on_only_if_the_user_says_so(rirs, tmp_path):
    (script := tmp_path / "mine.sh").write_text(f"echo '{json.dumps(ANSWER)}'\n")
    call = (rirs, f"command:sh {script}", tmp_path / "o")
    earmark.run(*call, limit=1)
    script.write_text(script.read_text() + "# tidied\n")
    with pytest.raises(earmark.EarmarkError, match="--same-system"):
        earmark.run(*call, limit=2)
    earmark.run(*call, limit=2, same_system=True)
    assert len(json.loads((tmp_path / "o/run.json").read_text())["earlier_systems"]) == 1


def test_two_runs_cannot_share_a_folder(rirs, tmp_path):
    with locked(tmp_path / ".lock"), pytest.raises(earmark.EarmarkError, match="another run"):
        earmark.run(rirs, "constant", tmp_path)


@pytest.mark.parametrize("name", ["run.json", "replies.jsonl", "predictions.jsonl", "metrics.json"])
def test_a_file_of_the_user_stops_the_run_before_it_begins(name, rirs, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(earmark.InputError, match=f"{name}: was not written by Earmark"):
        ask(rirs, system := Counting(), tmp_path)
    assert ((tmp_path / name).read_text(), system.questions) == ("mine", [])


def test_the_release_is_verified_first_and_never_written_to(copy_of, tmp_path):
    release = copy_of("rir-bench-hard")
    with pytest.raises(earmark.InputError, match="inside the release"):
        earmark.run(release, "constant", release / "run")
    next(release.rglob("*.wav")).write_bytes(b"other")
    with pytest.raises(earmark.EarmarkError, match="differ from the manifest"):
        earmark.run(release, "constant", tmp_path / "o")
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    "options", [{"scorer_args": ["--nothing"]}, {"tasks": "nothing"}, {"concurrency": 0}]
)
def test_a_wrong_flag_shows_before_the_run(options, rirs, tmp_path):
    with pytest.raises(earmark.InputError):
        earmark.run(rirs, "constant", tmp_path / "o", **options)
    assert not (tmp_path / "o").exists()
