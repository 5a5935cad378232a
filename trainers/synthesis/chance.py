"""Random choices that numpy's generator makes too slowly."""

from collections.abc import Sequence
from typing import TypeVar

from numpy.random import Generator

Item = TypeVar("Item")


def pick(items: Sequence[Item], rng: Generator) -> Item:
    """One of the items, each as likely as another."""
    return items[int(rng.random() * len(items))]
