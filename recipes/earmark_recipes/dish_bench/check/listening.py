"""Listens to every recording: does the audio itself agree with the labels?

These checks need no dry clips. The stored head of the first human's response is checked against the
geometry, and the recording is tied to that head. Later talkers are left to talkers.py. In a scene
of format 1 they can only be judged blindly, and never one at a time. Noise is taken away first.
"""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from earmark_audit import foa
from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_manifests.progress import track
from earmark_manifests.threads import usable_cores
from earmark_manifests.wav import Pcm, read_pcm
from earmark_recipes.dish_bench.check import geometry, noise, rooms, tables
from earmark_recipes.dish_bench.check.world import World, read_worlds
from earmark_recipes.dish_bench.schema import layout
from earmark_recipes.dish_bench.schema.layout import CHANNELS, HEAD_SAMPLES, RATE_HZ
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report

MAX_ARRIVAL_MISS_SAMPLES = 1.0
MAX_ARRIVAL_MISS_DEG = 3.0
MAX_GAIN_MISS = 0.1
MAX_MISMATCH_DB = 15.0  # rounding alone gives 0 dB on average, and rarely 6
MIN_SIGNAL_DB = 25.0
MIN_EDGE_DB = -50.0
POOL_RECORDINGS = 20
MIN_POOL_SHARE = 0.6
HIT_RATE = 0.75
FALSE_ALARM = 0.001
EDGE_S = 0.25
VOTE_S = 2.5
MIN_DECOY_DEG = 2 * foa.CONE_DEG
# Where a talker would seem to be if axes were mirrored, exchanged or turned.
_DECOYS = [
    np.array([[a, b, 0], [c, d, 0], [0, 0, 1]])
    for one in (1, -1)
    for other in (1, -1)
    for a, b, c, d in ((one, 0, 0, other), (0, one, other, 0))
]


@dataclass(frozen=True)
class Heard:
    """What was measured in one recording."""

    path: str
    head_path: str
    arrival_miss_samples: float
    arrival_miss_deg: float
    arrival_gain: float
    """Of X, Y and Z together, against W."""
    channels: Sequence[foa.CrossRelation]
    """Y, Z and X, each against W."""
    sync: foa.CrossRelation | None
    """W against that of the scene's first receiver."""
    stray_s: float | None
    """The first moment with sound that no utterance explains."""
    faintest: tuple[float, float]
    """The faintest start or end of an utterance: its level against the peak in dB, and its time."""
    votes: Sequence[bool]
    """For each later talker, whether its direction is heard more than every decoy."""


@dataclass(frozen=True)
class Unreadable:
    path: str
    reason: str


def hear(snapshot: Snapshot, world: World) -> list[Heard | Unreadable]:
    """Measure a scene's recordings against its labels."""
    start = round(world.turns[0][0] * RATE_HZ)
    results: list[Heard | Unreadable] = []
    reference: tuple[foa.Array, foa.Array] | None = None
    for robot_id, recording in sorted(world.recordings.items()):
        path = head_path = layout.head(world.split, recording.recording_id)
        try:
            head = _read(snapshot, head_path, HEAD_SAMPLES).astype(np.float64)
            audio = _read(snapshot, path := recording.path, recording.n_samples)
            audio -= noise.at_receiver(snapshot, world, robot_id)
        except InputError as error:
            results.append(Unreadable(path, error.reason))
            continue
        lead = audio[start : start + HEAD_SAMPLES].astype(np.float64)
        lead = np.pad(lead, ((0, HEAD_SAMPLES - len(lead)), (0, 0)))
        is_blind = layout.responses(world.split, recording.recording_id) not in snapshot.files
        pressure = lead[:, 0], head[:, 0]
        pose = geometry.poses(world.robots[robot_id])[0]
        places = {name: pose.local(point) for name, point in world.positions.items()}
        turns = [turn for turn in world.turns if turn[2] != robot_id]
        results.append(
            Heard(
                path,
                head_path,
                *_arrival(head, places[world.turns[0][2]]),
                [foa.cross_relation(*pressure, lead[:, c], head[:, c]) for c in (1, 2, 3)],
                foa.cross_relation(*reference, *pressure) if reference else None,
                _stray_s(audio, turns, rooms.longest_response_s(world.room)),
                _faintest(audio[:, 0], turns),
                list(_votes(audio, turns, places)) if is_blind else [],
            )
        )
        reference = reference or pressure
    return results


def _read(snapshot: Snapshot, path: str, n_samples: int) -> Pcm:
    pcm = read_pcm(snapshot.file(path), RATE_HZ, len(layout.CHANNELS))
    if len(pcm) != n_samples:
        raise InputError(f"expected {n_samples:,} samples, got {len(pcm):,}")
    return pcm


def _arrival(head: foa.Array, place: tuple[float, float, float]) -> tuple[float, float, float]:
    if (arrival := foa.first_arrival(head)) is None:
        return math.inf, math.inf, 0
    due = math.hypot(*place) / geometry.SPEED_OF_SOUND_M_S * RATE_HZ
    front, left, up = arrival.vector.tolist()
    heard = front, left, up
    return arrival.sample - due, geometry.angle_deg(heard, place), math.hypot(*heard)


def _stray_s(
    audio: Pcm, turns: Sequence[tuple[float, float, str]], ringing_s: float
) -> float | None:
    """A receiver's own playback is not among the turns, so it shows here if it was left in."""
    silent_from = 0
    for start_s, end_s, _ in [*turns, (len(audio) / RATE_HZ, 0, "")]:
        gap = audio[silent_from : round(start_s * RATE_HZ)]
        if gap.any():
            return (silent_from + int(gap.any(axis=1).argmax())) / RATE_HZ
        silent_from = max(silent_from, round((end_s + ringing_s) * RATE_HZ))
    return None


def _faintest(pressure: Pcm, turns: Sequence[tuple[float, float, str]]) -> tuple[float, float]:
    peak = _peak(pressure) + 1

    def level_db(time_s: float) -> float:
        edge = pressure[max(round(time_s * RATE_HZ), 0) :][: round(EDGE_S * RATE_HZ)]
        return 20 * math.log10(_peak(edge) / peak + 1e-6)

    return min(
        (level_db(at), at) for start_s, end_s, _ in turns for at in (start_s, end_s - EDGE_S)
    )


def _peak(pcm: Pcm) -> int:
    # Not abs(), under which -32768 stays negative.
    return max(int(pcm.max(initial=0)), -int(pcm.min(initial=0)))


def _votes(
    audio: Pcm,
    turns: Sequence[tuple[float, float, str]],
    places: dict[str, tuple[float, float, float]],
) -> Iterator[bool]:
    firsts = {name: (start_s, end_s) for start_s, end_s, name in reversed(turns)}
    units = {name: np.array(places[name]) / (math.hypot(*places[name]) or 1) for name in firsts}
    talkers = np.array(list(units.values()))
    for name, (start_s, end_s) in firsts.items():
        # A decoy near any real talker would be heard with good reason.
        decoys = np.array([turn @ units[name] for turn in _DECOYS])
        decoys = decoys[(decoys @ talkers.T).max(axis=1) < math.cos(math.radians(MIN_DECOY_DEG))]
        if name != turns[0][2] and len(decoys):
            span = slice(round(start_s * RATE_HZ), round(min(end_s, start_s + VOTE_S) * RATE_HZ))
            counts = foa.support(
                foa.plane_waves(audio[span].astype(np.float64), RATE_HZ),
                np.vstack([units[name], decoys]),
            )
            yield bool(counts[0] > counts[1:].max())


@check(
    *("schema.audio", "signal.head", "signal.channels", "signal.sync", "signal.timing"),
    "signal.direction",
    needs=tables.POSITIONS,
)
def check_recordings(snapshot: Snapshot) -> None:
    """Every recording agrees with its scene's positions and times."""
    listen(snapshot, snapshot.once(read_worlds), snapshot.report)


def listen(snapshot: Snapshot, worlds: Sequence[World], report: Report) -> None:
    """Measure the scenes on all cores, and judge each in turn."""
    voters = []
    with ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
        for scene in track(pool.map(partial(hear, snapshot), worlds), "Listening", len(worlds)):
            for heard in scene:
                fault = heard.reason if isinstance(heard, Unreadable) else ""
                report["schema.audio"].expect(not fault, heard.path, fault)
                if isinstance(heard, Heard):
                    _judge(heard, report)
                    voters += [heard] if heard.votes else []
                else:
                    snapshot.unread.append(heard.path)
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
    for name, relation in zip(CHANNELS[1:], heard.channels, strict=True):
        report["signal.channels"].expect(
            relation.mismatch_db <= MAX_MISMATCH_DB,
            heard.path,
            f"{name} and W are not the first human through the stored response: the mismatch is "
            f"{relation.mismatch_db:.0f} dB above rounding. Check channel order, signs and SN3D "
            "gains, and that the file is this receiver's",
        )
    if heard.sync:
        message = "does not share its clock and gain with the scene's first receiver"
        report["signal.sync"].expect(heard.sync.mismatch_db <= MAX_MISMATCH_DB, heard.path, message)

    timing, (level_db, time_s) = report["signal.timing"], heard.faintest
    # Silence would meet the cross-relation too.
    opens = max(relation.signal_db for relation in heard.channels) >= MIN_SIGNAL_DB
    timing.expect(opens, heard.path, "has no speech where the first human starts")
    message = f"has sound at {heard.stray_s or 0:.3f} s, when nobody whom it can hear speaks"
    timing.expect(heard.stray_s is None, heard.path, message)
    message = f"is silent at {time_s:.3f} s, within an utterance"
    timing.expect(level_db >= MIN_EDGE_DB, heard.path, message)


def votes_needed(votes: int) -> int:
    """Return how many of a pool's later talkers must be heard from where they are said to be.

    A sound pool falls short of it with a chance under `FALSE_ALARM`, if each vote is right with
    the chance `HIT_RATE`. Zero means that so few votes can show nothing.

    >>> votes_needed(3), votes_needed(20), votes_needed(200)
    (0, 9, 120)
    """
    needed, below = 0, 0.0
    while needed < MIN_POOL_SHARE * votes:
        below += math.comb(votes, needed) * HIT_RATE**needed * (1 - HIT_RATE) ** (votes - needed)
        if below >= FALSE_ALARM:
            break
        needed += 1
    return needed


def _judge_pools(voters: Sequence[Heard], report: Report) -> None:
    pools, total = len(voters) // POOL_RECORDINGS, sum(len(heard.votes) for heard in voters)
    if not pools and not votes_needed(total):
        reason = f"only {total} later talkers have a mirror image to be told from, too few"
        report.withdraw("signal.direction", reason)
        return
    report.notes.append(
        "In scenes without dry clips, the first human was located in every recording. Later "
        f"talkers had a blind test, pooled over at least {min(POOL_RECORDINGS, len(voters))} "
        "recordings, which one wrong talker can pass."
    )
    # A build too small for one full pool is held to what its few votes can show.
    needed = None if pools else votes_needed(total)
    pools = max(pools, 1)
    for at in range(pools):
        pool = voters[at * len(voters) // pools : (at + 1) * len(voters) // pools]
        votes = [vote for heard in pool for vote in heard.votes]
        report["signal.direction"].expect(
            sum(votes) >= (needed or MIN_POOL_SHARE * len(votes)),
            pool[0].path,
            f"from here to {pool[-1].path}, only {sum(votes)} of {len(votes)} later talkers are "
            "heard from where they are said to be",
        )
