"""Ties each turn of a scene to a dry clip, and each clip to its words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_audit.words.gate import Utterance, check_words
from earmark_recipes.dish_bench.check import tables
from earmark_recipes.dish_bench.check.world import World, read_worlds
from earmark_recipes.dish_bench.schema import layout, rows
from earmark_recipes.dish_bench.schema.layout import RATE_HZ
from earmark_schemas.errors import first_few

_FORMAT_1 = "format 1 keeps no dry clips"


@dataclass(frozen=True)
class Turn:
    """An utterance or a playback, as its labels have it."""

    source_id: str
    start_s: float
    end_s: float
    text: str
    corpus_id: str
    voice: tuple[str, str]


@dataclass(frozen=True)
class Played:
    """A scene, and the clip behind each of its turns."""

    world: World
    turns: Sequence[tuple[Turn, rows.Sound]]

    def paths(self) -> set[str]:
        """Return the private files that its recordings are made of."""
        split, recordings = self.world.split, self.world.recordings.values()
        clips = {layout.clip(split, sound.clip_blake3) for _, sound in self.turns}
        if self.world.conditions and (piece := self.world.conditions.noise.recording):
            clips.add(layout.noise(split, piece.clip_blake3))
        return clips | {layout.responses(split, row.recording_id) for row in recordings}


def _turns(world: World) -> Iterator[Turn]:
    for name, human in world.humans.items():
        for u in human.utterances:
            yield Turn(name, u.start_s, u.end_s, u.text, u.corpus_id, (human.speaker, human.person))
    for p, origin in zip(world.scene.playback, world.sources.playback, strict=True):
        voice = origin.speaker, origin.person
        yield Turn(p.robot_id, p.start_s, p.end_s, p.text, origin.corpus_id, voice)


def is_format_1(snapshot: Snapshot) -> str | None:
    if snapshot.is_foreign or layout.private("mixes", "test") in snapshot.files:
        return None
    return _FORMAT_1 if snapshot.provenance.format_version == 1 else None


def retained_scenes(snapshot: Snapshot) -> set[str]:
    """Return the scenes that a revision took from its parent, which had a config of its own."""
    if layout.MAPPING not in snapshot.files:
        return set()
    revisions = snapshot.reread(layout.MAPPING, rows.Revision)
    return {row.scene_id for row in revisions if row.status == "retained"}


def read_mixes(snapshot: Snapshot) -> dict[str, Played]:
    """Return, by id, the scenes whose mix agrees with their labels. Rules share them."""
    report, worlds = snapshot.report, snapshot.once(read_worlds)
    found: dict[str, Played] = {}
    if is_format_1(snapshot):
        return found
    retained = snapshot.once(retained_scenes)
    parent, older = snapshot.inputs.get("dish-bench.parent"), []
    for split in tables.scenes_asked(snapshot):
        path = layout.private("mixes", split)
        mixes = tables.by_id(tables.stream(snapshot, path, rows.Mix), "scene_id", path, report)
        for world in (world for world in worlds if world.split == split):
            name, turns = world.scene.scene_id, list(_turns(world))
            if mix := mixes.pop(name, None):
                fault = next(_mix_faults(snapshot, world, turns, mix.sounds), None)
                if report["link.mix"].expect(not fault, path, f"{name}: {fault}"):
                    found[name] = Played(world, list(zip(turns, mix.sounds, strict=True)))
                    continue
            else:
                own = layout.responses(split, f"{name}_R01")
                is_older = not world.conditions and not (parent and (parent / own).exists())
                if name in retained and is_older:
                    older.append(name)
                    continue
                report["link.mix"].expect(False, path, f"{name} has no row")
            snapshot.unread.append(path)
        for name in mixes if not snapshot.unread else ():
            report["link.mix"].expect(False, path, f"{name} is no scene of this split")
    if older:
        report.notes.append(
            f"{len(older):,} scenes ({first_few(older, 3)}) were retained from a parent release, "
            f"and {_FORMAT_1}: their words, rooms and single later talkers were not checked."
        )
    return found


def _mix_faults(
    snapshot: Snapshot, world: World, turns: Sequence[Turn], sounds: Sequence[rows.Sound]
) -> Iterator[str]:
    split = world.split
    if not world.conditions:
        yield f"it has no row in {layout.private('conditions', split)}"
    elif piece := world.conditions.noise.recording:
        path = layout.noise(split, piece.clip_blake3)
        if path not in snapshot.entries or snapshot.entries[path].blake3 != piece.clip_blake3:
            yield f"its noise, {path}, is absent or has other content"
    if [turn.source_id for turn in turns] != [sound.source_id for sound in sounds]:
        yield "its sounds are not its humans' utterances and then its playback"
        return
    for turn, sound in zip(turns, sounds, strict=True):
        name, path = turn.source_id, layout.clip(split, sound.clip_blake3)
        if round(turn.start_s * RATE_HZ) != sound.start_sample:
            yield f"{name} starts at {sound.start_sample / RATE_HZ} s, not at {turn.start_s} s"
        if abs(sound.gain_db) > layout.MAX_GAIN_DB:
            yield f"{name} has a gain of {sound.gain_db} dB, beyond ±{layout.MAX_GAIN_DB} dB"
        if path not in snapshot.entries or snapshot.entries[path].blake3 != sound.clip_blake3:
            yield f"the clip of {name}, {path}, is absent or has other content"


@check("link.mix", "signal.words", needs=tables.POSITIONS, unless=is_format_1)
def check_clips(snapshot: Snapshot) -> None:
    """A clip has one text, name and voice in all scenes, is used, and says that text."""
    report, scenes = snapshot.report, snapshot.once(read_mixes).values()
    uses: dict[str, dict[tuple[object, ...], Turn]] = defaultdict(dict)
    for played in scenes:
        for turn, sound in played.turns:
            path = layout.clip(played.world.split, sound.clip_blake3)
            uses[path].setdefault((turn.text, turn.voice), turn)
    for path, labels in uses.items():
        named = first_few(f"{turn.voice[0]} saying {turn.text!r}" for turn in labels.values())
        report["link.mix"].expect(len(labels) == 1, path, f"has several labels: {named}")
    known = {path for played in scenes for path in played.paths()}
    for path in snapshot.under("private/") if not snapshot.unread else ():
        if path.split("/")[2:3] in (["clips"], ["responses"], ["noise"]):
            report["link.mix"].expect(path in known, path, "is part of no scene")

    remedy = "It is the clip {0}: add dish-bench/{0} to speech.exclude, and build again"
    said = [(path, turn) for path in sorted(uses) for turn in uses[path].values()]
    check_words(
        snapshot, [Utterance(p, t.text, remedy=remedy.format(t.corpus_id)) for p, t in said]
    )
    withdraw_if_all_are_older(snapshot, ("link.mix", "signal.words"))


def withdraw_if_all_are_older(snapshot: Snapshot, codes: Sequence[str]) -> None:
    for code in codes if not snapshot.once(read_mixes) and not snapshot.unread else ():
        snapshot.report.withdraw(code, f"every scene is a parent release's, and {_FORMAT_1}")
