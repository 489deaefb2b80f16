"""Makes one shard of the speech pool: speaks sentences, or aligns and cuts recordings."""

from pathlib import Path

from earmark_builders.speech.levels import resample
from earmark_builders.speech.studio import RecordingAligner, Studio
from earmark_manifests.hashing import derive_seed
from earmark_manifests.tables import write_jsonl
from earmark_recipes.dish_bench.build.builder import PoolSettings
from earmark_recipes.dish_bench.build.pool import corpus, grammar
from earmark_recipes.dish_bench.build.pool.clips import (
    MAX_CLIP_S,
    MIN_WORDS,
    SHARD,
    SYNTHETIC,
    Shard,
    cut,
    pieces,
    store,
)
from earmark_recipes.dish_bench.schema.layout import RATE_HZ
from earmark_schemas.errors import GateError, InputError

MAX_RECORDING_S = 120


def prepare(settings: PoolSettings, shard: int, shards: int, files: Path) -> None:
    source = settings.options.speech
    make = _cut_recordings if source.corpus or source.dataset else _speak_sentences
    write_jsonl(files / SHARD, [make(settings, slice(shard, None, shards), files)])


def _speak_sentences(settings: PoolSettings, share: slice, files: Path) -> Shard:
    # A supplied take would be labelled with a voice that it is not in.
    options = settings.speech.model_copy(update={"takes_dir": None})
    studio = Studio(options, options.cache_dir)
    made = Shard(clips=[], left_out=[], models=studio.models())
    for index in range(settings.options.speech.utterances)[share]:
        name, text = f"{SYNTHETIC}{index:05d}", grammar.sentence(settings.seed, index)
        speaker = studio.speakers[index % len(studio.speakers)]
        seed = derive_seed(settings.seed, "dish-bench", name)
        try:
            take = studio.take(text, speaker.name, seed, rate_hz=RATE_HZ, label=name)
        except GateError as error:
            made.left_out.append(str(error))
            continue
        if take.duration_s > MAX_CLIP_S:
            made.left_out.append(f"{name}: it lasts longer than {MAX_CLIP_S} s")
        else:
            made.clips.append(store(files, take.pcm, name, text, speaker.name, speaker.base_voice))
    return made


def _cut_recordings(settings: PoolSettings, share: slice, files: Path) -> Shard:
    source = settings.options.speech
    entries = corpus.choose(corpus.read_corpus(source), source.utterances, settings.seed)
    aligner = RecordingAligner(settings.speech)
    made = Shard(clips=[], left_out=[], models=aligner.models())
    for entry in entries[share]:
        audio, label = entry.load(), f"{entry.source}:{entry.line}"
        if len(audio.samples) > MAX_RECORDING_S * audio.rate_hz:
            raise InputError(f"{label}: its audio is longer than {MAX_RECORDING_S} s; split it")
        samples = resample(audio.samples.mean(axis=1), audio.rate_hz, RATE_HZ)
        try:
            words = aligner.align(samples, RATE_HZ, entry.text, label=label)
        except InputError as error:  # a text that may not be what is said must not become gold
            made.left_out.append(str(error))
            continue
        usable = list(pieces(words))
        if not usable:
            made.left_out.append(
                f"{label}: no stretch between pauses has {MIN_WORDS} words within {MAX_CLIP_S} s"
            )
        for piece in usable:
            name = f"{entry.corpus_id}#{piece[0].token_index}-{piece[-1].token_index + 1}"
            text = " ".join(word.text for word in piece)
            pcm = cut(samples, piece)
            made.clips.append(store(files, pcm, name, text, entry.speaker, entry.speaker))
    return made
