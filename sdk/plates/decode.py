"""From the recogniser's columns to a text: a CTC prefix search, with the grammar as a prior."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sdk.plates.grammar import as_written, is_legal

_BEAM = 12
_UNLIKELY = 2e-3
# A legal text must be about this likely, beside the best illegal one, to be preferred to it.
_ILLEGAL_PRIOR = 0.05


def likely_texts(columns: np.ndarray, alphabet: Sequence[str]) -> dict[str, float]:
    """Texts and their probabilities. `columns` holds, for each step, the alphabet's probabilities and then the blank's."""
    blanks = columns[:, -1].tolist()
    steps, symbols = np.nonzero(columns[:, :-1] > _UNLIKELY)
    options: dict[int, list[tuple[str, float]]] = defaultdict(list)
    for step, symbol, chance in zip(steps.tolist(), symbols.tolist(), columns[steps, symbols].tolist(), strict=True):
        options[step].append((alphabet[symbol], chance))

    beam = {"": (1.0, 0.0)}  # a prefix's probability of ending in a blank, and in its last character
    for step, blank in enumerate(blanks):
        grown = {prefix: ((closed + open_) * blank, 0.0) for prefix, (closed, open_) in beam.items()}
        for character, chance in options.get(step, ()):
            for prefix, (closed, open_) in beam.items():
                if prefix[-1:] == character:
                    grown[prefix] = grown[prefix][0], grown[prefix][1] + open_ * chance
                    open_ = 0.0
                earlier = grown.get(prefix + character, (0.0, 0.0))
                grown[prefix + character] = earlier[0], earlier[1] + (closed + open_) * chance
        if step in options:
            ranked = sorted(grown.items(), key=lambda item: -sum(item[1]))[:_BEAM]
            floor = sum(ranked[0][1]) * _UNLIKELY / 4
            grown = {prefix: ends for prefix, ends in ranked if sum(ends) >= floor}
        beam = grown
    return {as_written(text): sum(ends) for text, ends in beam.items()}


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
