"""Whatever fails, main holds one whole release, and nothing that was stored is sent again.

EARMARK_TEST_HUB_FILES=5000 runs the last test at that size.
"""

import itertools
import os
import signal
from collections import Counter

import pytest

import earmark
from earmark.hub import calls
from earmark_schemas.errors import EarmarkError
from tests.earmark.hub.client import audit_bytes_only, doomed_publisher
from tests.earmark.hub.folders import REPO, already_there, contents, made_up, once
from tests.earmark.hub.server import Fault

KILL = "kill"
FAULTS = [Fault.RATE_LIMIT, Fault.SERVER_ERROR, Fault.DROP, Fault.LOST_REPLY, KILL]
OTHERS = {"leaderboard.csv": b"system,score\n"}
SHARED_STEPS = 9  # before the two ways to publish part
MANY_FILES = int(os.environ.get("EARMARK_TEST_HUB_FILES", 0))


def publish_under(hub, release, fault, strikes):
    """Run once, with the fault at each call that `strikes`, and return whether it finished."""
    if fault != KILL:
        hub.before = lambda call: fault if strikes(call) else None
        return bool(earmark.publish(release, REPO))
    process = doomed_publisher(hub.environment, release, REPO)

    def before(call):
        if strikes(call):
            os.kill(process.pid, signal.SIGKILL)  # and the Hub goes on with the call

    hub.before = before
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    hub.before = lambda call: None
    return process.exitcode == 0


def assert_replaced_in_one_step(hub, before, release):
    dataset, after = hub.datasets[REPO], contents(release)
    states = [dataset.files(commit) for commit in dataset.history[1:]]
    assert states == ([before | OTHERS, after | OTHERS] if before else [after])
    assert [dataset.files(tag) for tag in dataset.tags] == states
    assert Counter(hub.received) == Counter({*after.values()} - {*before.values()})
    assert [request.status for request in dataset.pull_requests.values()] in ([], ["merged"])


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_fault_at_each_step_in_turn(hub, old, new, either_way, fault):
    before, struck = contents(old), set()
    in_batches = either_way == "pull request"
    for step in itertools.count(1 + SHARED_STEPS * in_batches):
        hub.reset()
        already_there(hub, before | OTHERS)
        if not publish_under(hub, new, fault, lambda _, step=step: len(hub.calls) == step):
            earmark.publish(new, REPO)
        if len(hub.calls) < step:
            break
        call = hub.calls[step - 1]
        struck.add(call.route)
        if call.route == "put" and fault is Fault.LOST_REPLY:
            hub.received.remove(call.body)  # the client itself repeats that one request
        assert_replaced_in_one_step(hub, before, new)
    own = {"discussions", "discuss", "status", "merge"} if in_batches else {"whoami", "resolve"}
    assert struck >= own | {"tree", "preupload", "batch", "put", "commit", "tag"}


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_fault_while_the_repository_is_created(hub, new, fault):
    first_creation = once("create", lambda: True)
    if not publish_under(hub, new, fault, first_creation):
        earmark.publish(new, REPO)
    assert_replaced_in_one_step(hub, {}, new)
    assert hub.datasets[REPO].private


@pytest.mark.parametrize(("route", "in_batches"), [("commit", 0), ("commit", 1), ("merge", 1)])
def test_what_lands_but_times_out_is_not_done_twice(
    hub, old, new, route, in_batches, request, monkeypatch
):
    if in_batches:
        request.getfixturevalue("small_batches")
    already_there(hub, contents(old) | OTHERS)
    hang = once(route, lambda: Fault.TIMEOUT)

    def before(call):
        # Impatient only just before that call, or a busy machine would time others out too.
        is_next = hub.writes[-1:] == [{"commit": "card", "merge": "status"}[route]]
        monkeypatch.setitem(calls.TIMEOUTS_S, "read", 1.0 if is_next else 60.0)
        return hang(call)

    hub.before = before
    earmark.publish(new, REPO)
    assert_replaced_in_one_step(hub, contents(old), new)
    assert hub.skipped_s
    assert (hub.writes.count("commit"), hub.writes.count("merge")) == (1 + in_batches, in_batches)


def test_a_commit_that_lands_only_after_the_head_was_read(hub, old, new):
    already_there(hub, contents(old) | OTHERS)
    delayed = []

    def before(call):
        if call.route == "commit":
            delayed.append(call)
            if len(delayed) == 1:
                return Fault.DROP
            hub.answer(delayed[0])
        return None

    hub.before = before
    earmark.publish(new, REPO)
    assert len(delayed) == 2
    assert_replaced_in_one_step(hub, contents(old), new)


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (Fault.SERVER_ERROR, "again later"),
        (Fault.RATE_LIMIT, "in an hour"),
        (Fault.DROP, "network"),
    ],
)
@pytest.mark.parametrize("route", ["put", "commit"])
def test_a_lasting_fault_is_explained_and_a_rerun_finishes(
    hub, old, new, either_way, route, fault, advice
):
    dataset = already_there(hub, contents(old) | OTHERS)
    hub.before = lambda call: fault if call.route == route else None
    with pytest.raises(EarmarkError, match=advice):
        earmark.publish(new, REPO)
    assert dataset.files() == contents(old) | OTHERS
    hub.before = lambda call: None
    earmark.publish(new, REPO)
    assert_replaced_in_one_step(hub, contents(old), new)


def test_the_hubs_quotas_are_waited_out(hub, new, small_batches):
    hub.limits.calls_in_5_minutes, hub.limits.commits_an_hour = 15, 1
    earmark.publish(new, REPO)
    assert_replaced_in_one_step(hub, {}, new)
    assert hub.skipped_s > 3500


@pytest.mark.parametrize("fault", FAULTS if MANY_FILES else [Fault.LOST_REPLY], ids=str)
def test_one_large_upload_in_which_every_step_fails_once(hub, tmp_path, monkeypatch, fault):
    """With the real batch size and limits. Of the uploads of single files, one in 200 fails."""
    audit_bytes_only(monkeypatch)
    before = contents(made_up(tmp_path / "old", 1, MANY_FILES or 260))
    release = made_up(tmp_path / "new", 2, MANY_FILES or 260)
    already_there(hub, before | OTHERS)
    seen, uploads = set(), itertools.count()

    def strikes(call):
        step = (call.path, call.query.get("cursor"), call.body)
        if step in seen:
            return False
        seen.add(step)
        if call.route == "put":  # the client would send one again whose reply was lost
            return next(uploads) % 200 == 0 and fault is not Fault.LOST_REPLY
        return True

    while True:
        steps_before = len(seen)
        try:
            if publish_under(hub, release, fault, strikes):
                break
        except EarmarkError:
            assert len(seen) > steps_before
        hub.skipped_s += 300  # a killed client cannot move the Hub's clock as it waits
    assert_replaced_in_one_step(hub, before, release)
    assert hub.writes.count("merge")
