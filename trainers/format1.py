"""Run folders of format 1, which named a recipe and stored weights by position.

`format1.json.gz` holds what each recipe of that release meant: its framework, task, terms, schedule and network, and
the names of its weights in their order. It is never made again.
"""

import gzip
import json
import re
from pathlib import Path
from typing import Any

_RECIPES = Path(__file__).with_name("format1.json.gz")
_CLASS_COUNT = 977  # stands for the number of a classifier's classes in the stored networks


def upgrade(description: dict[str, Any]) -> dict[str, Any]:
    """The contents of a format 1 `run.json`, as format 2 has them."""
    settings = description["settings"]
    recipe = _recipe(settings["recipe"])
    network = re.sub(
        rf"(?<=: ){_CLASS_COUNT}\b", str(len(description["spec"]["labels"])), json.dumps(recipe["network"])
    )
    return {
        "settings": {name: settings.get(name) for name in ("recipe", "data", "seed", "start")},
        "schedule": recipe["schedule"] | {"epochs": settings["epochs"]},
        "spec": description["spec"],
        "network": json.loads(network),
        "earlier": [{"start": Path(settings["start"]).name}] if settings.get("start") else [],
        **{name: recipe[name] for name in ("framework", "task", "terms")},
    }


def weight_names(recipe: str) -> list[str]:
    """The names of the weights that a format 1 checkpoint lists."""
    return list(_recipe(recipe)["weights"])


def _recipe(name: str) -> dict[str, Any]:
    recipes: dict[str, dict[str, Any]] = json.loads(gzip.decompress(_RECIPES.read_bytes()))
    if name not in recipes:
        raise ValueError(f"it has format 1 and the recipe {name}, which was never released")
    return recipes[name]
