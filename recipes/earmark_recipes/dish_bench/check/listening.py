"""Listens to every recording: does the audio itself agree with the labels?

Blind direction finding misses too many faults in overlapped speech. So the stored head of the first
human's response is checked against the geometry, and the recording is tied to that head. Only later
talkers are judged blindly, and never one at a time.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from earmark_audit.release import Release
from earmark_manifests.progress import track
from earmark_manifests.threads import usable_cores
from earmark_recipes.dish_bench.check.hearing import Heard, Unreadable, hear
from earmark_recipes.dish_bench.check.world import World
from earmark_recipes.dish_bench.schema.layout import CHANNELS
from earmark_schemas.findings import Report

MAX_ARRIVAL_MISS_SAMPLES = 1.0
MAX_ARRIVAL_MISS_DEG = 3.0
MAX_GAIN_MISS = 0.1
MAX_MISMATCH_DB = 15.0  # rounding alone gives 0 dB on average, and rarely 6
MIN_SIGNAL_DB = 25.0
MIN_EDGE_DB = -50.0
POOL_RECORDINGS = 20
MIN_POOL_SHARE = 0.6


def listen(release: Release, worlds: Sequence[World], report: Report) -> None:
    voters = []
    with ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
        for scene in track(pool.map(partial(hear, release), worlds), "Listening", len(worlds)):
            for heard in scene:
                fault = heard.reason if isinstance(heard, Unreadable) else ""
                report["schema.audio"].expect(not fault, heard.path, fault)
                if isinstance(heard, Heard):
                    _judge(heard, report)
                    voters += [heard] * bool(heard.votes)
    _judge_pools(voters, report)


def _judge(heard: Heard, report: Report) -> None:
    report["signal.head"].expect(
        abs(heard.arrival_miss_samples) <= MAX_ARRIVAL_MISS_SAMPLES
        and heard.arrival_miss_deg <= MAX_ARRIVAL_MISS_DEG
        and abs(heard.arrival_gain - 1) <= MAX_GAIN_MISS,
        heard.head_path,
        f"the direct sound is {heard.arrival_miss_deg:.1f} degrees and "
        f"{heard.arrival_miss_samples:.1f} samples from the first human's place, with a gain of "
        f"{heard.arrival_gain:.2f} where SN3D has 1",
    )
    for name, tie in zip(CHANNELS[1:], heard.channels, strict=True):
        report["signal.channels"].expect(
            tie.mismatch_db <= MAX_MISMATCH_DB,
            heard.path,
            f"{name} and W are not the first human through the stored response: the mismatch is "
            f"{tie.mismatch_db:.0f} dB above rounding. Check channel order, signs and SN3D gains, "
            "and that the file is this receiver's",
        )
    if heard.sync:
        message = "does not share its clock and gain with the scene's first receiver"
        report["signal.sync"].expect(heard.sync.mismatch_db <= MAX_MISMATCH_DB, heard.path, message)

    timing, (level_db, time_s) = report["signal.timing"], heard.faintest
    # Silence would meet the cross-relation too.
    opens = max(tie.signal_db for tie in heard.channels) >= MIN_SIGNAL_DB
    timing.expect(opens, heard.path, "has no speech where the first human starts")
    message = f"has sound at {heard.stray_s or 0:.3f} s, when nobody whom it can hear speaks"
    timing.expect(heard.stray_s is None, heard.path, message)
    message = f"is silent at {time_s:.3f} s, within an utterance"
    timing.expect(level_db >= MIN_EDGE_DB, heard.path, message)


def _judge_pools(voters: Sequence[Heard], report: Report) -> None:
    pools = len(voters) // POOL_RECORDINGS
    if not pools:
        report.notes.append(
            f"The directions of later talkers were not tested: that takes {POOL_RECORDINGS} "
            f"recordings which have one, and there are {len(voters)}."
        )
        return
    report.declare(["signal.direction"])
    report.notes.append(
        "Each scene's first human was located in every recording. Later talkers had a blind test, "
        f"pooled over at least {POOL_RECORDINGS} recordings, which one wrong talker can pass."
    )
    for at in range(pools):
        pool = voters[at * len(voters) // pools : (at + 1) * len(voters) // pools]
        votes = [vote for heard in pool for vote in heard.votes]
        report["signal.direction"].expect(
            sum(votes) >= MIN_POOL_SHARE * len(votes),
            pool[0].path,
            f"from here to {pool[-1].path}, only {sum(votes)} of {len(votes)} later talkers are "
            "heard from where they are said to be",
        )
