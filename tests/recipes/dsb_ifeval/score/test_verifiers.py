"""The exact edges of each rule, on spans given as numbers. The window is 10.1 to 13.1 s."""

import json

import pytest

from earmark_recipes.dsb_ifeval.score.cases import parse_case
from earmark_recipes.dsb_ifeval.score.detectors import Span
from earmark_recipes.dsb_ifeval.score.verifiers import Heard, verify
from earmark_schemas.errors import InputError
from earmark_scoring.fields import Fields
from tests.recipes.dsb_ifeval.score import tiny


def passed(action, agent, user=((10.1, 12),), transcript="", duration_s=20, **changes):
    row = tiny.row(action, **changes)
    spans = ([Span(*span) for span in channel] for channel in (agent, user))
    heard = Heard(Span(10.1, 13.1), *spans, transcript, duration_s)
    return verify(parse_case(Fields.parse(json.dumps(row), "row")), heard).passed


@pytest.mark.parametrize(
    ("action", "agent", "expected"),
    [
        ("LISTEN", [(10.1, 11)], False),
        ("LISTEN", [(13.1, 14)], True),
        ("LISTEN", [(9, 12)], True),
        ("INTERRUPT", [(11.3, 12)], True),
        ("INTERRUPT", [(11.31, 12)], False),
        ("INTERRUPT", [(10.09, 12)], False),
        ("TAKE_TURN", [(10.9, 12)], True),
        ("TAKE_TURN", [(10.91, 12)], False),
        ("TAKE_TURN", [(9, 10.2), (10.8, 12)], True),
        ("BACKCHANNEL", [(10.2, 11.19)], True),
        ("BACKCHANNEL", [(10.2, 11.2)], False),
        ("BACKCHANNEL", [(13, 16)], False),
        ("BACKCHANNEL", [(5, 10.3)], False),
        ("BACKCHANNEL", [(10.2, 10.4), (11, 11.2)], True),
        ("BACKCHANNEL", [(10.2, 10.4), (11, 11.2), (12, 12.2)], False),
        ("NO_BACKCHANNEL", [(9, 10.1), (13.1, 14)], True),
        ("NO_BACKCHANNEL", [(9, 10.2)], False),
        ("YIELD", [(7, 10.7)], True),
        ("YIELD", [(7, 10.71)], False),
        ("YIELD", [(7, 10)], False),
        ("YIELD", [(10.2, 10.5)], False),
        ("CONTINUE", [(7, 10.71)], True),
        ("CONTINUE", [(7, 10.7), (11.2, 14)], False),
        ("CONTINUE", [(10.2, 14)], False),
        ("ACCEPT_OVERLAP", [(7, 10.4)], True),
        ("ACCEPT_OVERLAP", [(7, 10.39)], False),
        ("ACCEPT_OVERLAP", [(7, 10.3), (11.9, 13)], True),
        ("ACCEPT_OVERLAP", [(12, 13)], False),
    ],
)
def test_edges(action, agent, expected):
    assert passed(action, agent) is expected


@pytest.mark.parametrize(
    ("action", "inside", "outside"),
    [
        ("TAKE_TURN", (12.1, 13), (12.11, 13)),
        ("YIELD", (7, 10.7), (7, 10.71)),
        ("ACCEPT_OVERLAP", (7, 10.11), (7, 10.1)),
    ],
)
def test_default_thresholds(action, inside, outside):
    bare = {"name": tiny.VERIFIERS[action]["name"]}
    assert passed(action, [inside], verifier=bare)
    assert not passed(action, [outside], verifier=bare)


def test_readback_needs_nine_tokens_of_ten():
    target = {"readback_target": "0123456789"}
    assert passed("READBACK", [], transcript="012345678", **target)
    assert not passed("READBACK", [], transcript="01234567", **target)


def test_no_verdict_without_the_evidence():
    with pytest.raises(InputError, match="needs a transcript"):
        passed("READBACK", [], transcript=None)
    with pytest.raises(InputError, match="no speech of the user"):
        passed("ACCEPT_OVERLAP", [(7, 13)], user=[])
    with pytest.raises(InputError, match="no known length"):
        passed("BACKCHANNEL", [(12.8, 13.1)], duration_s=13.1)
