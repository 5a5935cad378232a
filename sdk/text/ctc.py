"""From a CTC network's columns to a text: a prefix beam search, with a text format as its prior."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from sdk.text.format import TextFormat

Texts = dict[str, float]  # the probability of each likely text

_BEAM_WIDTH = 8
_UNLIKELY = 4e-3  # a symbol under this probability starts no new prefix
_CLEAR_PATH = 0.98  # a path this likely stands for its text: no search could find a rival, or add much to it


def likely_texts(columns: np.ndarray, labels: Sequence[str]) -> Texts:
    """Texts and their probabilities. Each step of `columns` has the labels' probabilities, then the blank's."""
    texts = best_path(columns, labels)
    return texts if sum(texts.values()) >= _CLEAR_PATH else _prefix_search(columns, labels)


def best_path(columns: np.ndarray, labels: Sequence[str]) -> Texts:
    """The text of each step's likeliest symbol, with the probability of that one path."""
    symbols = [symbol for symbol, _ in groupby(columns.argmax(1).tolist()) if symbol < len(labels)]
    return {"".join([labels[symbol] for symbol in symbols]): math.prod(columns.max(1).tolist())}


def _prefix_search(columns: np.ndarray, labels: Sequence[str]) -> Texts:
    blanks = columns[:, -1].tolist()
    steps, symbols = np.nonzero(columns[:, :-1] > _UNLIKELY)
    options: dict[int, list[tuple[str, float]]] = defaultdict(list)
    for step, symbol, chance in zip(steps.tolist(), symbols.tolist(), columns[steps, symbols].tolist(), strict=True):
        options[step].append((labels[symbol], chance))

    beam = [(1.0, "", 1.0, 0.0)]  # a prefix's probability, the prefix, and the parts that end in a blank and do not
    steps_done = 0
    for step, characters in options.items():
        if step > steps_done:  # nothing but blanks since the last step
            gap = math.prod(blanks[steps_done:step])
            beam = [(total * gap, prefix, total * gap, 0.0) for total, prefix, _, _ in beam]
        steps_done = step + 1
        floor = beam[0][0] * _UNLIKELY / 4
        grown = {prefix: [total * blanks[step], 0.0] for total, prefix, _, _ in beam}
        for character, chance in characters:
            for total, prefix, after_blank, after_character in beam:
                if total * chance < floor:
                    break
                if prefix[-1:] == character:  # only a blank between them doubles a character
                    grown[prefix][1] += after_character * chance
                    total = after_blank
                grown.setdefault(prefix + character, [0.0, 0.0])[1] += total * chance
        ranked = sorted([(ends[0] + ends[1], prefix, ends[0], ends[1]) for prefix, ends in grown.items()], reverse=True)
        beam = [each for each in ranked[:_BEAM_WIDTH] if each[0] >= floor] or ranked[:1]
    tail = math.prod(blanks[steps_done:])
    return {text: total * tail for total, text, _, _ in beam}


def choose(texts: Texts, text_format: TextFormat) -> tuple[str, float]:
    """The best text under the format's prior, and its share of the probability.

    A clear text outside the format keeps its characters, and gets a low share.
    """
    weights = {text: chance * text_format.prior(text) for text, chance in texts.items()}
    best = max(weights, key=weights.__getitem__)
    # Ruling out rivals makes a legal text surer, but only by half of their weight: they show doubt too.
    ruled_out = sum(texts.values()) - sum(weights.values())
    return best, weights[best] / (1 - ruled_out / 2)


def character_scores(text: str, texts: Texts) -> tuple[float, ...]:
    """For each character, the share of the texts of this length that agree on it."""
    rivals = [(rival, chance) for rival, chance in texts.items() if len(rival) == len(text)]
    if len(rivals) == 1:
        return (1.0,) * len(text)
    total = sum(chance for _, chance in rivals) or 1.0
    return tuple(
        min(sum(chance for rival, chance in rivals if rival[at] == character) / total, 1.0)
        for at, character in enumerate(text)
    )
