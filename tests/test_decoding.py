import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk.plates.decode import character_scores, choose, likely_texts
from sdk.plates.grammar import ALPHABET, as_stamped, as_written, is_legal, kind_of
from trainers.synthesis.plate_designs import DESIGNS

seeds = st.integers(0, 2**32)
legal_designs = st.sampled_from([design for design in DESIGNS if design.kind != "unknown"])


@given(seeds)
def test_the_search_agrees_with_summing_every_path(seed):
    columns = np.random.default_rng(seed).dirichlet([3, 3, 3], 3)
    expected = Counter()
    for path in itertools.product(range(3), repeat=3):
        text = "".join("AB"[symbol] for symbol, _ in itertools.groupby(path) if symbol < 2)
        expected[text] += columns[range(3), path].prod()
    found = likely_texts(columns, "AB")
    likeliest = dict(expected.most_common(6))
    assert {text: found[text] for text in likeliest} == pytest.approx(likeliest, abs=5e-3)


@given(legal_designs, seeds)
def test_every_kind_of_text_survives_decoding(design, seed):
    rng = np.random.default_rng(seed)
    text = design.random_text(rng)
    steps = [step for each in as_stamped(text) for step in [ALPHABET.index(each)] * rng.integers(1, 4) + [-1]]
    assert choose(likely_texts(np.eye(len(ALPHABET) + 1)[steps], ALPHABET)) == (text, 1)
    assert kind_of(text, design.colour, design.blank.layout) == design.kind


def test_the_grammar_settles_a_close_call():
    text, chance = choose({"京812345A": 0.6, "京B12345": 0.4})
    assert text == "京B12345" and chance < 0.7


def test_a_clear_text_outside_the_grammar_is_not_bent():
    text, chance = choose({"KA12345": 0.99, "京A12345": 0.01})
    assert text == "KA12345" and chance < 0.15 and kind_of(text) == "unknown"


def test_zero_is_o_only_as_the_office_letter():
    assert as_written("粤000100") == "粤O00100"
    assert as_written("沪02478领") == "沪02478领"
    assert not is_legal("粤BO0100") and not is_legal("粤BI0100")


def test_character_scores_point_at_the_doubt():
    assert character_scores("京A12345", {"京A12345": 0.6, "琼A12345": 0.2}) == pytest.approx([0.75] + [1] * 6)
