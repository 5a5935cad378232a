"""From the recogniser's columns to a text: a CTC prefix search, with the grammar as a prior."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sdk.plates.grammar import as_written, is_legal

_BEAM = 8
_UNLIKELY = 4e-3
# A legal text must be about this likely, beside the best illegal one, to be preferred to it.
_ILLEGAL_PRIOR = 0.05


def likely_texts(columns: np.ndarray, alphabet: Sequence[str]) -> dict[str, float]:
    """Texts and their probabilities. Each step of `columns` has the alphabet's probabilities, then the blank's."""
    blanks = columns[:, -1].tolist()
    steps, symbols = np.nonzero(columns[:, :-1] > _UNLIKELY)
    options: dict[int, list[tuple[str, float]]] = defaultdict(list)
    for step, symbol, chance in zip(steps.tolist(), symbols.tolist(), columns[steps, symbols].tolist(), strict=True):
        options[step].append((alphabet[symbol], chance))

    beam = [(1.0, "", 1.0, 0.0)]  # a prefix's probability, the prefix, and the parts that end in a blank and do not
    done = 0
    for step, characters in options.items():
        if step > done:  # nothing but blanks since the last step
            gap = math.prod(blanks[done:step])
            beam = [(total * gap, prefix, total * gap, 0.0) for total, prefix, _, _ in beam]
        blank, done = blanks[step], step + 1
        floor = beam[0][0] * _UNLIKELY / 4
        grown = {prefix: [total * blank, 0.0] for total, prefix, _, _ in beam}
        for character, chance in characters:
            for total, prefix, closed, repeating in beam:
                if total * chance < floor:
                    break
                if prefix[-1:] == character:
                    grown[prefix][1] += repeating * chance
                    total = closed
                grown.setdefault(prefix + character, [0.0, 0.0])[1] += total * chance
        ranked = sorted(
            [(closed + rest, prefix, closed, rest) for prefix, (closed, rest) in grown.items()], reverse=True
        )
        beam = [each for each in ranked[:_BEAM] if each[0] >= floor] or ranked[:1]
    return {as_written(text): total * math.prod(blanks[done:]) for total, text, _, _ in beam}


def choose(texts: dict[str, float]) -> tuple[str, float]:
    """The best text and its probability. A text outside the grammar keeps its characters, and scores low."""
    weights = {text: chance * (1 if is_legal(text) else _ILLEGAL_PRIOR) for text, chance in texts.items()}
    best = max(weights, key=weights.__getitem__)
    # Ruling out illegal rivals makes a legal text surer, but only by half of their weight: they show doubt too.
    ruled_out = sum(texts.values()) - sum(weights.values())
    return best, weights[best] / (1 - ruled_out / 2)


def character_scores(text: str, texts: dict[str, float]) -> tuple[float, ...]:
    """For each character, the share of the texts of this length that agree on it."""
    rivals = [(rival, chance) for rival, chance in texts.items() if len(rival) == len(text)]
    total = sum(chance for _, chance in rivals) or 1.0
    return tuple(
        min(sum(chance for rival, chance in rivals if rival[at] == character) / total, 1.0)
        for at, character in enumerate(text)
    )
