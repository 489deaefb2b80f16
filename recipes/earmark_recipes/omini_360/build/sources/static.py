"""The episodes of the static task, HOS."""

from collections.abc import Iterator, Mapping

from earmark_manifests.json_files import MAX_JSON_BYTES, read_json
from earmark_manifests.text import read_text
from earmark_recipes.omini_360.build.boxes import wrap
from earmark_recipes.omini_360.build.sources.joins import by_key, camera_pose, look_up
from earmark_recipes.omini_360.build.sources.trajectories import Steps
from earmark_recipes.omini_360.build.sources.tree import Place, Tree
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.records import Extent, MapEntry, StaticLabel, StaticPublic
from earmark_recipes.omini_360.schema.rows import SPLITS, TRAINING_SPLITS, Episode, Label, Split
from earmark_schemas.errors import InputError, first_few


class StaticRecords:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.public = {
            split: tree.records(layout.STATIC_PUBLIC.format(split=split), StaticPublic)
            for split in SPLITS
        }
        self.map = by_key(tree, tree.records(layout.EPISODE_MAP, MapEntry), "id")
        self.labels = {
            split: by_key(
                tree, tree.records(layout.STATIC_LABELS.format(split=split), StaticLabel), "task_id"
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

    def _extent(self, task_id: str, split: Split, place: Place) -> Extent | None:
        if split == "test":
            return self._first_annotation(task_id, place)
        file = layout.STATIC_LABELS.format(split=split)
        found = look_up(self.tree, self.labels[split], task_id, place, file)
        if found and found[1].split != split:
            self.tree.fault(found[0], f"split is {found[1].split!r} in the {split} file; move it")
        return found[1] if found else None

    def _first_annotation(self, task_id: str, place: Place) -> Extent | None:
        name = f"{layout.STATIC_TEST.format(task_id=task_id)}/{layout.ANNOTATION}"
        try:
            file = self.tree.record_file(name)
            match read_json(file):
                case [first, *_]:
                    line = read_text(file, MAX_JSON_BYTES).partition("{")[0].count("\n") + 1
                    return self.tree.parse(first, Extent, Place(file, line))
            raise InputError("expected a list of one or more annotations", file, 1)
        except InputError as error:
            if error.path:
                self.tree.fault(self.tree.place(name, error.line), error.reason)
            else:
                self.tree.fault(place, f"{name}: {error.reason}")
            return None
