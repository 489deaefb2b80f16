import pytest

from earmark_builders.speech.phonemes import phonemes_by_word


@pytest.mark.parametrize(
    ("clause", "initials"),
    [
        ("there are some of the cats", "ðɑsɒðk"),  # noqa: RUF001
        ("in the lunchroom for a while", "ɪðlfəw"),  # noqa: RUF001
        ("i've had most out of a box for a year", "ahmaəəbfəj"),
        ("plan A at the E R", "peaðiɑ"),  # noqa: RUF001
    ],
)
def test_each_word_starts_with_its_own_sound_where_espeak_joins_or_splits(clause, initials):
    pieces = phonemes_by_word(clause.split(), "en")
    stress = "\u02c8\u02cc"
    found = "".join(piece.lstrip(stress)[0] for piece in pieces)
    assert found.replace("ɐ", "ə") == initials
