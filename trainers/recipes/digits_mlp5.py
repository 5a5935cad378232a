"""Reference: digits-mlp with five layers (Paddle)."""

from dataclasses import replace
from functools import partial

from trainers.recipes import digits_mlp

RECIPE = replace(digits_mlp.RECIPE, network=partial(digits_mlp.network, hidden_layers=4))
