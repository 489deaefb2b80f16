"""Reads the source tree, and fixes the wrong turns and the auxiliary mixtures."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from earmark_builders.spine.builder import Plan
from earmark_manifests.hashing import digest_of
from earmark_recipes.omini_360.build.auxiliary import plan_clip
from earmark_recipes.omini_360.build.binaural import PHRASES
from earmark_recipes.omini_360.build.items import ClipWork, EpisodeWork, SourceFile, Task
from earmark_recipes.omini_360.build.policy import draw_wrong_turns, source_fault
from earmark_recipes.omini_360.build.source_tree import Tree
from earmark_recipes.omini_360.build.sources import Sources, read_sources
from earmark_recipes.omini_360.schema import MIN_CLIPS, Settings, layout
from earmark_recipes.omini_360.schema.rows import TRAINING_SPLITS, DroppedTrajectory, Episode


def plan(settings: Settings, *prepared: Path) -> Plan[Task]:
    """Make a task of each episode, asset and clip, from the user's tree or the procedural one."""
    options = settings.options
    tree = Tree([options.sources] if options.sources else prepared)
    sources = read_sources(tree, options.audio_heard_at)
    files = tree.describe(included=options.sources is None or options.redistribute)
    clips = list(_plan_clips(settings, sources, files))
    _require_enough(clips, sources, tree)

    tasks = [_task("episode", e.id, _plan_episode(e, sources, settings)) for e in sources.episodes]
    tasks += [_task("asset", path, file) for path, file in files.items()]
    tasks += [_task("clip", clip.clip_id, clip) for clip in clips]
    counts = Counter(f"episodes.{episode.split}.{episode.task}" for episode in sources.episodes)
    for clip in clips:
        if clip.voices:
            counts[f"aux.{clip.split}.clips"] += 1
            counts[f"aux.{clip.split}.rows"] += 2 * len(PHRASES)
    return Plan(
        # By digest, so that the slow kinds of work spread over all shards.
        items=sorted(tasks, key=lambda task: task.id),
        counts=counts,
        split_keys=[
            (key, episode.split)
            for episode in sources.episodes
            for key in (f"scene {episode.scene}", f"clip {episode.clip_id}")
        ],
        input_items={layout.SOURCES_ROLE: len(sources.episodes)},
    )


def _task(kind: str, name: str, work: SourceFile | EpisodeWork | ClipWork) -> Task:
    return Task(id=f"{digest_of(name)[:20]}-{kind}", work=work)


def _plan_episode(episode: Episode, sources: Sources, settings: Settings) -> EpisodeWork:
    if episode.split == "test":
        return EpisodeWork(episode=episode)
    answers = sources.answers.get(episode.id, [])
    fault = source_fault(episode, answers) if answers else None
    return EpisodeWork(
        episode=episode,
        source_answers=[] if fault else answers,
        wrong_turns=[turn.block for turn in draw_wrong_turns(episode, settings.seed)],
        dropped=DroppedTrajectory(episode_id=episode.id, reason=fault) if fault else None,
    )


def _plan_clips(
    settings: Settings, sources: Sources, files: dict[str, SourceFile]
) -> Iterator[ClipWork]:
    for split in TRAINING_SPLITS:
        clips: dict[str, list[Episode]] = defaultdict(list)
        for episode in sources.episodes:
            if episode.split == split and episode.label.candidates:
                clips[episode.clip_id].append(episode)
        for episodes in clips.values():
            candidates = {c.dry_audio: c for e in episodes for c in e.label.candidates}
            paired = [(candidate, files[path]) for path, candidate in candidates.items()]
            yield plan_clip(settings, split, episodes[0], paired)


def _require_enough(clips: list[ClipWork], sources: Sources, tree: Tree) -> None:
    places = {episode.clip_id: sources.places[episode.id] for episode in reversed(sources.episodes)}
    for split, least in MIN_CLIPS.items():
        own = [clip for clip in clips if clip.split == split]
        usable = sum(clip.voices is not None for clip in own)
        if usable < least:
            tree.fault(
                max(
                    (places[clip.clip_id] for clip in own), default=tree.place(layout.SOUND_LABELS)
                ),
                f"the {split} split ends here with {usable} usable clips of {len(own)}, and the "
                f"auxiliary data needs {least}; add clips, or replace rejected recordings",
            )
            for clip in own:
                for rejection in [] if clip.voices else clip.rejections:
                    what = (rejection.dry_audio or clip.clip_id).removeprefix(layout.SOURCES)
                    message = f"{what} is rejected as {rejection.reason}: {rejection.detail}"
                    tree.fault(places[clip.clip_id], message)
    tree.raise_faults()
