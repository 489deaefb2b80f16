"""Joins a source tree's records into episodes, and reports all their faults together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from earmark_manifests.readers import read_json, read_text
from earmark_recipes.omini_360.build.boxes import box_target, wrap
from earmark_recipes.omini_360.build.source_tree import Place, Tree, by_key, camera_pose, look_up
from earmark_recipes.omini_360.schema import layout, records
from earmark_recipes.omini_360.schema.rows import (
    SPLITS,
    TRAINING_SPLITS,
    CameraPose,
    Candidate,
    Episode,
    Label,
    Split,
)
from earmark_recipes.omini_360.score.geometry import (
    MAX_STEPS,
    ActionError,
    Pose,
    parse_action,
    rotated,
    shorter_turn,
)
from earmark_schemas.errors import InputError, first_few

Placed = Sequence[tuple[Place, Episode]]

_CENTRE_SLACK_DEG = 1.0

Steps = Sequence[tuple[Place, records.StaticStep | records.SoundStep]]


@dataclass(frozen=True)
class Sources:
    episodes: list[Episode]
    """By id, so that the order of the records decides nothing."""
    answers: dict[str, list[str]]
    """The source trajectory of each episode that has one."""
    places: dict[str, Place]


def read_sources(tree: Tree, audio_heard_at: str) -> Sources:
    """Return the episodes and trajectories, or raise an InputError with a line for each fault."""
    static, sound, trajectories = StaticRecords(tree), SoundRecords(tree), read_trajectories(tree)
    if tree.unreadable:  # every reference into such a file would be a fault too
        tree.raise_faults()
    rows: list[tuple[Place, records.Public]] = []
    for split in SPLITS:
        rows += [*static.public[split], *sound.public[split]]
    public = by_key(tree, rows, "id")
    placed = [*static.episodes(trajectories), *sound.episodes(audio_heard_at)]
    episodes = {episode.id: episode for _, episode in placed}

    answers = {}
    for name, steps in trajectories.items():
        if name in tree.broken:
            continue
        if name in public:
            answers[name] = replay(tree, episodes[name], steps)
        else:
            tree.fault(steps[0][0], f"episode {name!r} is in no public file; add its row there")
    # Otherwise a truncated public file would shrink the benchmark in silence.
    for name, (place, _) in [*static.map.items(), *sound.labels.items()]:
        if name not in public and name not in tree.broken:
            tree.fault(place, f"{name!r} is in no public file; add it there, or remove this row")
    _check_splits(tree, placed)
    _check_references(tree, placed)
    tree.raise_faults()
    places = {episode.id: place for place, episode in placed}
    return Sources([episodes[name] for name in sorted(episodes)], answers, places)


def _check_splits(tree: Tree, placed: Placed) -> None:
    first: dict[tuple[str, str], tuple[Place, str]] = {}
    for place, episode in placed:
        for what, name, key in _split_keys(tree, episode):
            origin, split = first.setdefault((what, key), (place, episode.split))
            if split != episode.split:
                tree.fault(
                    place,
                    f"the {what} {name!r} is in {episode.split} here, and in {split} at {origin}; "
                    "keep it in one split",
                )
    for split in SPLITS:
        if not tree.faults and all(episode.split != split for _, episode in placed):
            tree.fault(tree.place("datasets"), f"no public/{split}.jsonl has a row; add episodes")


def _split_keys(tree: Tree, episode: Episode) -> Iterator[tuple[str, str, str]]:
    yield "scene", episode.scene, episode.scene
    yield "clip", episode.clip_id, episode.clip_id
    dry = [candidate.dry_audio for candidate in episode.label.candidates]
    for path in filter(None, [episode.panorama, episode.audio_path, *dry]):
        if content := tree.content(path):
            yield "content of", path.partition("/")[2], content


def _check_references(tree: Tree, placed: Placed) -> None:
    heard: dict[str, tuple[Place, CameraPose | None]] = {}
    for place, episode in placed:
        if episode.audio_path and (content := tree.content(episode.audio_path)):
            origin, reference = heard.setdefault(content, (place, episode.reference))
            if reference != episode.reference:
                tree.fault(
                    place,
                    f"its audio also serves another initial pose at {origin}, and cannot have "
                    "been heard at both; set omini-360.audio_heard_at=front",
                )


class StaticRecords:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.public = {
            split: tree.records(layout.STATIC_PUBLIC.format(split=split), records.StaticPublic)
            for split in SPLITS
        }
        self.map = by_key(tree, tree.records(layout.EPISODE_MAP, records.MapEntry), "id")
        self.labels = {
            split: by_key(
                tree,
                tree.records(layout.STATIC_LABELS.format(split=split), records.StaticLabel),
                "task_id",
            )
            for split in TRAINING_SPLITS
        }

    def episodes(self, trajectories: Mapping[str, Steps]) -> Iterator[tuple[Place, Episode]]:
        # Outside the test split, only a trajectory says which panorama a task has.
        shown = {
            self.map[name][1].task_id: steps
            for name, steps in trajectories.items()
            if name in self.map
        }
        for split, rows in self.public.items():
            for public_place, row in rows:
                found = look_up(self.tree, self.map, row.id, public_place, layout.EPISODE_MAP)
                if found is None:
                    continue
                place, entry = found
                steps = trajectories.get(row.id) or shown.get(entry.task_id)
                if steps and split != "test":
                    panorama = self.tree.media(steps[0][1].panorama, "panorama", steps[0][0])
                else:
                    panorama = self._only_panorama(entry.task_id, place) or ""
                extent = self._extent(entry.task_id, split, place)
                if not panorama or extent is None:
                    self.tree.broken.add(row.id)
                    continue
                yaw = (wrap(extent.yaw[0]), wrap(extent.yaw[1]))
                episode = Episode(
                    id=row.id,
                    task="HOS",
                    instruction=row.instruction,
                    initial_pose=camera_pose(row.initial_pose),
                    panorama=panorama,
                    audio_path=None,
                    reference=None,
                    split=split,
                    scene=entry.scene,
                    clip_id=entry.clip_id,
                    label=Label(yaw=yaw, pitch=extent.pitch, target_index=None, candidates=[]),
                )
                yield place, episode

    def _only_panorama(self, task_id: str, place: Place) -> str | None:
        folder = layout.STATIC_TEST.format(task_id=task_id)
        images = [
            name
            for name in self.tree.folders.get(folder, [])
            # macOS leaves a "._" twin beside each file that it copies to another system.
            if name.lower().endswith((".png", ".jpg", ".jpeg")) and "/._" not in name
        ]
        if len(images) == 1:
            return self.tree.media(images[0], "panorama", place)
        if task_id not in self.tree.broken:
            names = first_few(name.rpartition("/")[2] for name in images) or "none"
            message = f"{folder} must hold exactly one PNG or JPEG panorama, and has {names}"
            self.tree.fault(place, message)
        return None

    def _extent(self, task_id: str, split: Split, place: Place) -> records.Extent | None:
        if split == "test":
            return self._first_annotation(task_id, place)
        file = layout.STATIC_LABELS.format(split=split)
        found = look_up(self.tree, self.labels[split], task_id, place, file)
        if found and found[1].split != split:
            self.tree.fault(found[0], f"split is {found[1].split!r} in the {split} file; move it")
        return found[1] if found else None

    def _first_annotation(self, task_id: str, place: Place) -> records.Extent | None:
        name = f"{layout.STATIC_TEST.format(task_id=task_id)}/{layout.ANNOTATION}"
        try:
            file = self.tree.record_file(name)
            match read_json(file):
                case [first, *_]:
                    line = read_text(file).partition("{")[0].count("\n") + 1
                    return self.tree.parse(first, records.Extent, Place(file, line))
            raise InputError("expected a list of one or more annotations", file, 1)
        except InputError as error:
            if error.path:
                self.tree.fault(self.tree.place(name, error.line), error.reason)
            else:
                self.tree.fault(place, f"{name}: {error.reason}")
            return None


class SoundRecords:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.public = {
            split: tree.records(layout.SOUND_PUBLIC.format(split=split), records.SoundPublic)
            for split in SPLITS
        }
        self.labels = by_key(tree, tree.records(layout.SOUND_LABELS, records.SoundLabel), "id")

    def episodes(self, heard_at: str) -> Iterator[tuple[Place, Episode]]:
        for split, rows in self.public.items():
            for public_place, row in rows:
                found = look_up(self.tree, self.labels, row.id, public_place, layout.SOUND_LABELS)
                if found is None:
                    continue
                place, label = found
                if label.split != split:
                    message = f"split is {label.split!r}, but the episode is at {public_place}"
                    self.tree.fault(place, f"{message}; make them agree")
                candidates = [self._candidate(given, place) for given in label.candidates]
                target = box_target(candidates[label.target_index].bbox)
                start = camera_pose(row.initial_pose)
                episode = Episode(
                    id=row.id,
                    task=row.task,
                    instruction=row.instruction,
                    initial_pose=start,
                    panorama=self.tree.media(label.panorama, "panorama", place),
                    audio_path=self.tree.media(label.audio_path, "audio", place),
                    reference=CameraPose(yaw=0, pitch=0) if heard_at == "front" else start,
                    split=split,
                    scene=label.scene,
                    clip_id=label.clip_id,
                    label=Label(
                        yaw=target.yaw,
                        pitch=(min(target.pitch), max(target.pitch)),
                        target_index=label.target_index,
                        candidates=candidates,
                    ),
                )
                yield place, episode

    def _candidate(self, given: records.SourceCandidate, place: Place) -> Candidate:
        box, (yaw, pitch) = box_target(given.bbox), given.center
        # This is what shows that the source's angles and pixels follow another convention.
        if box.pitch[0] > box.pitch[1] or not (
            abs(shorter_turn(yaw, box.centre[0])) <= box.width / 2 + _CENTRE_SLACK_DEG
            and box.pitch[0] - _CENTRE_SLACK_DEG <= pitch <= box.pitch[1] + _CENTRE_SLACK_DEG
        ):
            span = "yaw {:.0f} to {:.0f} and pitch {:.0f} to {:.0f}".format(*box.yaw, *box.pitch)
            self.tree.fault(
                place,
                f"the center {list(given.center)} of {given.noun!r} is outside its bbox ({span}); "
                "give [x1, y1, x2, y2] on 2048 by 512 pixels, with yaw 0 at x = 1024",
            )
        dry_audio = self.tree.media(given.dry_audio, "dry_audio", place)
        center = (wrap(yaw), pitch)
        return Candidate(center=center, bbox=given.bbox, noun=given.noun, dry_audio=dry_audio)


def read_trajectories(tree: Tree) -> dict[str, Steps]:
    """Return each episode's steps in order, wherever they lie in their file."""
    episodes: dict[str, list[tuple[Place, records.StaticStep | records.SoundStep]]] = defaultdict(
        list
    )
    ids: dict[str, Place] = {}
    for split in TRAINING_SPLITS:
        steps: Steps = [
            *tree.records(
                layout.TRAJECTORIES.format(family="static", split=split), records.StaticStep
            ),
            *tree.records(
                layout.TRAJECTORIES.format(family="sound", split=split), records.SoundStep
            ),
        ]
        for place, step in steps:
            if ids.setdefault(step.id, place) != place:
                tree.fault(place, f"the id {step.id!r} is also at {ids[step.id]}; keep one")
            episodes[step.episode_id].append((place, step))
            if step.split != split:
                tree.fault(place, f"split is {step.split!r} in the {split} file; move the row")
    return {name: sorted(steps, key=lambda s: s[1].step) for name, steps in episodes.items()}


def replay(tree: Tree, episode: Episode, steps: Steps) -> list[str]:
    """Return the answer blocks. Only the first fault in the moves is reported: the rest follow."""
    for place, step in steps:
        _check_identity(tree, episode, step, place)
    pose, blocks = Pose(episode.initial_pose.yaw, episode.initial_pose.pitch), list[str]()
    for number, (place, step) in enumerate(steps, min(steps[0][1].step, 1)):
        stated = Pose(step.pose.yaw % 360, step.pose.pitch)
        try:
            if step.step != number:
                raise ActionError(f"expected step {number}, got {step.step}; steps are consecutive")
            if blocks and parse_action(blocks[-1]).verb == "submit":
                raise ActionError("this step follows the submission; remove it")
            if len(blocks) == MAX_STEPS:
                raise ActionError(f"an episode has at most {MAX_STEPS} steps; shorten it")
            if stated != pose:
                cause = "the step before leads to" if blocks else "its initial_pose is"
                raise ActionError(f"pose is {tuple(stated)}, but {cause} {tuple(pose)}; correct it")
            action = parse_action(step.answer)
            if action.verb == "rotate":
                pose = rotated(pose, action)
            elif action.submits(pose):
                action = action._replace(yaw=pose.yaw)
            else:
                raise ActionError(f"{action.block} is not the current pose; submit {tuple(pose)}")
        except ActionError as error:
            tree.fault(place, f"episode {episode.id!r}: {error}")
            return []
        blocks.append(action.block)
    return blocks


def _check_identity(
    tree: Tree, episode: Episode, step: records.StaticStep | records.SoundStep, place: Place
) -> None:
    names = ("task", "split", "scene", "clip_id", "instruction")
    stated = {name: getattr(step, name) for name in names}
    paths = {"panorama": tree.media(step.panorama, "panorama", place)}
    if isinstance(step, records.SoundStep):
        paths["audio_path"] = tree.media(step.audio_path, "audio", place)
    for name, value in (stated | paths).items():
        expected = getattr(episode, name)
        if name in paths and expected:
            # A copy under another name will do, and a missing file is a fault already.
            contents = {tree.content(value), tree.content(expected)}
            if len(contents) == 1 or None in contents:
                continue
        if value != expected:
            tree.fault(
                place,
                f"{name} is {value!r}, but episode {episode.id!r} has {expected!r}; "
                "make them agree",
            )
