"""The episodes of the three sound tasks."""

from collections.abc import Iterator

from earmark_recipes.omini_360.build.boxes import box_target, wrap
from earmark_recipes.omini_360.build.sources.joins import by_key, camera_pose, look_up
from earmark_recipes.omini_360.build.sources.tree import Place, Tree
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.records import SoundLabel, SoundPublic, SourceCandidate
from earmark_recipes.omini_360.schema.rows import SPLITS, CameraPose, Candidate, Episode, Label
from earmark_recipes.omini_360.score.geometry import shorter_turn

_CENTRE_SLACK_DEG = 1.0


class SoundRecords:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.public = {
            split: tree.records(layout.SOUND_PUBLIC.format(split=split), SoundPublic)
            for split in SPLITS
        }
        self.labels = by_key(tree, tree.records(layout.SOUND_LABELS, SoundLabel), "id")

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

    def _candidate(self, given: SourceCandidate, place: Place) -> Candidate:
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
