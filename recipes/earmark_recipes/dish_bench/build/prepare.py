"""Makes one shard of the speech pool: speaks sentences, or aligns and cuts recordings."""

import re
from pathlib import Path

import numpy as np

from earmark_builders.speech.levels import resample
from earmark_builders.speech.studio import RecordingAligner, Studio
from earmark_manifests.hashing import derive_seed
from earmark_manifests.tables import write_jsonl
from earmark_recipes.dish_bench.build.builder import PoolSettings
from earmark_recipes.dish_bench.build.clips import (
    MAX_CLIP_S,
    MIN_WORDS,
    SHARD,
    SYNTHETIC,
    Heard,
    LeftOut,
    Reason,
    Shard,
    cut,
    pieces,
    store,
)
from earmark_recipes.dish_bench.build.corpus import TooLongError, choose, read_corpus
from earmark_recipes.dish_bench.build.draws import random_for
from earmark_recipes.dish_bench.schema.layout import RATE_HZ
from earmark_schemas.errors import GateError, InputError

TWIN_EVERY = 8
# The grammar of the synthetic sentences. Some three hundred words can start one.
_WORDS = {
    "do": "bring carry check clean collect count cover deliver drag drop dust empty examine fetch "
    "fill find fix fold follow grab guard hang hide hold inspect keep label leave lift load lock "
    "lower mark measure mend move open order pack paint place polish pull push put remove repair "
    "replace return rinse roll save scan send shake shift slide sort stack store swap take test "
    "throw tilt turn unload unpack wash watch wipe",
    "did": "borrowed carried checked cleaned collected counted covered delivered dropped examined "
    "found grabbed kept labeled left lifted loaded measured moved noticed opened ordered painted "
    "placed polished pushed repaired returned saved sorted spotted stacked stored tested washed",
    "name": "Adam Alice Amanda Andrew Angela Arthur Barbara Benjamin Betty Bruce Charles Daniel "
    "David Donald Dorothy Edward Emily Emma Frank George Gloria Gordon Harold Helen Henry Jacob "
    "James Janet Jason Jennifer Jessica Joseph Julia Kevin Laura Linda Lucy Margaret Martin "
    "Michael Monica Nancy Nathan Oliver Oscar Pamela Patrick Paul Peter Rachel Richard Robert "
    "Roger Ruth Samuel Sandra Simon Sophie Susan Thomas Victor Vincent Walter Wendy William",
    "kind": "ancient black bright broken brown bulky cheap clear cold cracked curved damp dark "
    "dirty dusty elegant faded fancy flat fragile fresh frozen giant glossy golden green heavy "
    "hollow huge large leather little long metal modern narrow orange painted pink plastic purple "
    "rough round rubber rusty sharp shiny short silver simple small smooth soft solid spare square "
    "sticky strange striped sturdy tall thick thin tiny ugly useful warm wet white wooden yellow",
    "thing": "apron bag barrel basket blanket book bottle bowl bucket cable camera candle carpet "
    "chair clock coat cup curtain cushion drum engine envelope folder guitar hammer helmet jacket "
    "jar kettle ladder lamp lantern magnet map mirror napkin notebook package pencil picture "
    "pillow plate printer radio ribbon rope shovel spoon stool suitcase teapot ticket towel tray "
    "trumpet umbrella wallet whistle",
    "near": "above behind below beside inside near outside under beyond",
    "spot": "attic balcony basement bedroom bench bridge cabin cabinet closet counter desk doorway "
    "elevator fence fountain garage garden gate hallway kitchen library lobby market office "
    "pantry porch shed shelf sofa station studio table tower tunnel window workshop",
    "many": "three five six seven nine ten eleven twelve fifteen twenty thirty forty fifty sixty "
    "several many some few countless various",
    "how": "actually apparently carefully certainly clearly eventually finally fortunately gently "
    "happily honestly later luckily maybe meanwhile naturally obviously patiently perhaps "
    "probably proudly quickly quietly recently sadly silently slowly somehow suddenly surely "
    "thankfully yesterday",
    "who": "we they she he somebody nobody",
    "were": "appeared arrived remained rested stayed stood vanished waited",
    "when": "today tonight tomorrow soon now again first instead",
}
_CHOICES = {kind: listed.split() for kind, listed in _WORDS.items()}
_CHOICES["things"] = [f"{thing}s" for thing in _CHOICES["thing"]]
# Each form has as many chances as it has first words.
_FORMS = {
    "<do> the <kind> <thing> <near> the <spot> <when>.": "do",
    "<name> <did> <many> <kind> <things> <near> the <spot>.": "name",
    "<kind> <things> and <things> <were> <near> the <spot>.": "kind",
    "<things> <were> <near> the <kind> <spot> all morning.": "things",
    "<how> <who> <did> the <thing> <near> the <spot>.": "how",
    "<many> <kind> <things> <were> <near> the <spot> again.": "many",
}


def prepare(settings: PoolSettings, shard: int, shards: int, files: Path) -> None:
    """Write the clips of one shard, and the table that lists them."""
    source = settings.options.speech
    make = _cut_recordings if source.corpus or source.dataset else _speak_sentences
    write_jsonl(files / SHARD, [make(settings, slice(shard, None, shards), files)])


def _speak_sentences(settings: PoolSettings, share: slice, files: Path) -> Shard:
    # A supplied take would be labelled with a voice that it is not in.
    options = settings.speech.model_copy(update={"takes_dir": None})
    studio = Studio(options, options.cache_dir)
    made = Shard(clips=[], left_out=[], heard=[], models=studio.models())
    for index in range(settings.options.speech.utterances)[share]:
        name, text = f"{SYNTHETIC}{index:05d}", sentence(settings.seed, index)
        speaker = studio.speakers[index % len(studio.speakers)]
        seed = derive_seed(settings.seed, "dish-bench", name)
        try:
            take = studio.take(text, speaker.name, seed, rate_hz=RATE_HZ, label=name)
        except GateError as error:
            made.left_out.append(LeftOut(reason="words", why=str(error)))
            continue
        if take.duration_s > MAX_CLIP_S:
            why = f"{name}: it lasts longer than {MAX_CLIP_S} s"
            made.left_out.append(LeftOut(reason="length", why=why))
        else:
            made.clips.append(store(files, take.pcm, name, text, speaker.name, speaker.base_voice))
    return made


def _cut_recordings(settings: PoolSettings, share: slice, files: Path) -> Shard:
    source = settings.options.speech
    corpus = choose(read_corpus(source), source.utterances, settings.seed)
    aligner = RecordingAligner(settings.speech)
    made = Shard(clips=[], left_out=corpus.left_out[share], heard=[], models=aligner.models())
    for entry in corpus.entries[share]:
        try:
            audio, row = entry.load()
        except InputError as error:
            reason: Reason = "length" if isinstance(error, TooLongError) else "broken"
            made.left_out.append(
                entry.left_out(reason, f"{error.path or 'its audio'} {error.reason}")
            )
            continue
        made.heard.append(Heard(corpus_id=entry.corpus_id, place=entry.place, row=row))
        if row.silent:  # The plan counts it.
            continue
        samples = resample(audio.astype(np.float64).mean(axis=1), row.rate_hz, RATE_HZ)
        try:
            words = aligner.align(samples, RATE_HZ, entry.text, label=entry.place)
        except InputError as error:  # a text that may not be what is said must not become gold
            made.left_out.append(LeftOut(reason="words", why=str(error), corpus_id=entry.corpus_id))
            continue
        usable = list(pieces(words))
        if not usable:
            why = f"no stretch between pauses has {MIN_WORDS} words within {MAX_CLIP_S} s"
            made.left_out.append(entry.left_out("length", why))
        for piece in usable:
            name = f"{entry.corpus_id}#{piece[0].token_index}-{piece[-1].token_index + 1}"
            text = " ".join(word.text for word in piece)
            pcm = cut(samples, piece)
            made.clips.append(store(files, pcm, name, text, entry.speaker, entry.speaker))
    return made


def sentence(seed: int, index: int) -> str:
    """Every eighth starts like the one before, so that two people can share a wake keyword."""
    form, words = _draw(seed, index, None)
    if index % TWIN_EVERY == 1:
        form, earlier = _draw(seed, index - 1, None)
        shared = 1 + index // TWIN_EVERY % 3
        words = earlier[:shared] + _draw(seed, index, form)[1][shared:]
    text = " ".join(words)
    return text[0].upper() + text[1:]


def _draw(seed: int, index: int, form: str | None) -> tuple[str, list[str]]:
    rng = random_for(seed, "sentence", index)
    drawn = rng.choices(list(_FORMS), [len(_CHOICES[first]) for first in _FORMS.values()])[0]
    form = form or drawn
    return form, re.sub(r"<(\w+)>", lambda slot: rng.choice(_CHOICES[slot[1]]), form).split()
