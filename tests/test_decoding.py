import itertools
import json
from collections import Counter
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk.plates.chinese import CHINESE
from sdk.text.ctc import character_scores, choose, likely_texts
from sdk.text.format import UNREADABLE, TextFormat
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
    rng, alphabet = np.random.default_rng(seed), CHINESE.alphabet
    text = design.random_text(rng)
    steps = [step for each in CHINESE.as_stamped(text) for step in [alphabet.index(each)] * rng.integers(1, 4) + [-1]]
    ((stamped, chance),) = likely_texts(np.eye(len(alphabet) + 1)[steps], alphabet).items()
    assert (CHINESE.as_written(stamped), chance) == (text, 1)
    assert CHINESE.kind_of(text, design.colour, design.blank.layout) == design.kind


@given(st.lists(st.integers(0, 2), min_size=1, max_size=12), st.floats(1e-5, 2e-3))
def test_the_short_cut_for_a_clear_path_agrees_with_the_search(path, doubt):
    columns = np.eye(3)[path] * (1 - 3 * doubt) + doubt
    text = "".join("AB"[symbol] for symbol, _ in itertools.groupby(path) if symbol < 2)
    assert likely_texts(columns, "AB")[text] == pytest.approx(1, abs=2 * doubt * len(path) + 1e-9)


def test_the_format_settles_a_close_call():
    text, chance = choose({"京812345A": 0.6, "京B12345": 0.4}, CHINESE)
    assert text == "京B12345" and chance < 0.7


def test_a_clear_text_outside_the_format_is_not_bent():
    text, chance = choose({"7A12345": 0.99, "京A12345": 0.01}, CHINESE)
    assert text == "7A12345" and chance < 0.15 and CHINESE.kind_of(text) == "unknown"


def test_an_unreadable_character_is_doubt_about_its_rivals():
    text, chance = choose({f"{UNREADABLE}F35023": 0.9, "桂F35023": 0.1}, CHINESE)
    assert text == "桂F35023" and chance < 0.2


def test_with_no_patterns_every_text_is_legal():
    assert choose({"AB12CDE": 0.99}, TextFormat()) == ("AB12CDE", 0.99)


@pytest.mark.parametrize(
    ("text", "kind"), [("粤AP06459", "small-new-energy"), ("KA12345", "military"), ("WJ01205", "unknown")]
)
def test_kinds_beyond_the_standards_table(text, kind):
    assert CHINESE.kind_of(text) == kind


def test_zero_is_o_only_as_the_office_letter():
    assert CHINESE.as_written("粤000100") == "粤O00100"
    assert CHINESE.as_written("沪02478领") == "沪02478领"
    assert not CHINESE.is_legal("粤BO0100") and not CHINESE.is_legal("粤BI0100")


def test_a_format_survives_json():
    assert TextFormat.from_dict(json.loads(json.dumps(asdict(CHINESE)))) == CHINESE


def test_character_scores_point_at_the_doubt():
    assert character_scores("京A12345", {"京A12345": 0.6, "琼A12345": 0.2}) == pytest.approx([0.75] + [1] * 6)
