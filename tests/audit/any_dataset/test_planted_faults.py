"""Each code has a fault, planted in real speech, that is found on that file and on no other."""

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

import earmark
from earmark_audit.any_dataset.result import TITLES

PLANTED = []
TEST = -1


def plant(*expected):
    """A planter returns the rows that the findings must name, or their paths."""
    return lambda planter: PLANTED.append(pytest.param(planter, expected, id=planter.__name__))


def copy_row(corpus, origin, target, *cells):
    corpus.write(target, corpus.read(origin) * -0.4)
    corpus.rows[target] |= {cell: corpus.rows[origin][cell] for cell in cells}
    return [origin, target]


@plant("error schema.audio")
def text_in_place_of_audio(corpus):
    (corpus.root / corpus.path(0)).write_text("404 Not Found")
    return [0]


@plant("error schema.audio")
def cut_short(corpus):
    file = corpus.root / corpus.path(0)
    file.write_bytes(file.read_bytes()[:20_000])
    return [0]


@plant("warning schema.format")
def a_wav_named_flac(corpus):
    soundfile.write(corpus.root / corpus.path(0), corpus.read(0), 16_000, format="WAV")
    return [0]


@plant("error link.path")
def a_lost_file(corpus):
    (corpus.root / corpus.path(0)).unlink()
    return ["metadata.csv"]


@plant("warning link.orphan")
def a_lost_row(corpus):
    return [corpus.rows.pop(0)["file_name"]]


@plant("error link.id")
def a_repeated_id(corpus):
    corpus.rows[1]["id"] = corpus.rows[0]["id"]
    return ["metadata.csv", 0, 1]


@plant("error schema.row")
def a_word_for_a_duration(corpus):
    corpus.rows[0]["duration"] = "long"
    return ["metadata.csv"]


@plant("error label.duration")
def a_wrong_duration(corpus):
    corpus.rows[0]["duration"] += 0.5
    return [0]


@plant("warning label.text")
def no_transcript(corpus):
    corpus.rows[0]["text"] = ""
    return [0]


@plant("warning signal.silent")
def silence(corpus):
    corpus.write(0, corpus.read(0) * 0)
    return [0]


@plant("warning signal.clipped")
def clipped_and_then_lowered(corpus):
    samples = corpus.read(0)
    corpus.write(0, np.clip(samples * 5 / samples.max(), -1, 1) / 3)
    return [0]


@plant("warning signal.bandwidth")
def upsampled(corpus):
    corpus.write(0, resample_poly(resample_poly(corpus.read(0), 1, 2), 2, 1))
    return [0]


@plant("warning signal.dropout")
def a_dropout(corpus):
    samples = corpus.read(0)
    samples[samples.argmax() : samples.argmax() + 480] = 0
    corpus.write(0, samples)
    return [0]


@plant("warning signal.offset")
def an_offset(corpus):
    corpus.write(0, corpus.read(0) / 2 + 0.1)
    return [0]


@plant("warning signal.channel", "warning schema.format")
def a_dead_channel(corpus):
    corpus.write(0, np.outer(corpus.read(0), [1, 0]))
    return [0]


@plant("warning signal.duplicate")
def a_copy(corpus):
    return copy_row(corpus, 0, 1, "text")


@plant("warning signal.duplicate", "warning label.conflict")
def a_copy_with_another_transcript(corpus):
    return copy_row(corpus, 0, 1)


@plant("error split.content", "warning split.text")
def a_copy_in_the_test_split(corpus):
    return copy_row(corpus, 0, TEST, "text")


@plant("error split.content")
def an_excerpt_in_the_test_split(corpus):
    corpus.write(TEST, np.concatenate([corpus.read(TEST), corpus.read(0)[8_000:40_000]]))
    return [0, TEST]


@plant("warning split.key")
def a_speaker_in_two_splits(corpus):
    corpus.rows[TEST]["speaker"] = corpus.rows[0]["speaker"]
    return [0, TEST]


@plant("warning split.text")
def a_transcript_in_two_splits(corpus):
    corpus.rows[TEST]["text"] = corpus.rows[0]["text"].lower()
    return [0, TEST]


@plant("warning leak.shortcut")
def a_label_that_level_gives_away(corpus):
    for number, row in enumerate(corpus.rows):
        samples = corpus.read(number)
        row["label"] = ("calm", "angry")[number % 2]
        corpus.write(number, samples / samples.std() * (0.004, 0.04)[number % 2])
    return [""]


@pytest.mark.parametrize(("planter", "expected"), PLANTED)
def test_a_fault_is_found_on_just_its_file(corpus, planter, expected):
    paths = {corpus.path(at) if isinstance(at, int) else at for at in planter(corpus)}
    report = corpus.audit()
    assert {f"{f.severity} {f.code}" for f in report.findings} == set(expected), report.as_text()
    assert all({f.path, *f.related} == paths for f in report.findings), report.as_text()
    assert report.ok == all(kind.startswith("warning") for kind in expected)
    assert not earmark.audit(corpus.root, strict=True).ok


def test_without_a_fault_a_strict_audit_passes(corpus):
    report = corpus.audit(strict=True)
    assert (report.findings, report.ok, report.complete) == ([], True, True)


def test_every_code_has_a_fault():
    planted = {kind.split()[1] for case in PLANTED for kind in case.values[1]}
    assert planted == TITLES.keys() - {"signal.words"}  # that one is in test_transcripts.py
