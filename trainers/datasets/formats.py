"""Opening a classification data set by what its folder holds."""

from pathlib import Path

from trainers.datasets import belgiumts, catvnoncat, characters, cifar, folders, mnist
from trainers.datasets.pictures import LabelledPictures


def read_test_set(folder: Path) -> LabelledPictures:
    """The test half of a published data set, or else class folders."""
    if mnist.find(folder, "test"):
        return mnist.read(folder, "test")
    if cifar.find(folder):
        return cifar.read(folder, "test")
    if belgiumts.find(folder, "test"):
        return belgiumts.read(folder, "test")
    if catvnoncat.find(folder, "test"):
        return catvnoncat.read(folder, "test")
    if characters.find(folder):
        return characters.read(folder, "test")
    return folders.read_with_others(folders.split_of(folder, "test"))[0]
