import os
from pathlib import Path

import pytest
from hypothesis import settings

from sdk import PlateReader
from trainers.sample_scene import draw_scene

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def reader():
    return PlateReader()


@pytest.fixture(scope="session")
def scene():
    image = draw_scene()
    image.flags.writeable = False
    return image


@pytest.fixture(scope="session")
def real_data():
    if "EDGESIGHT_DATA" not in os.environ:
        pytest.skip("needs real data: set EDGESIGHT_DATA to the folder that docs/training.md describes")
    return Path(os.environ["EDGESIGHT_DATA"])
