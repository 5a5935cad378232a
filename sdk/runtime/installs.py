"""Packages that overwrite each other, and how to repair that."""

from importlib import metadata

# Each family's wheels unpack into one folder, so the last one installed wins and removing one breaks the rest.
# The one that edgesight asks for comes last: any other was the user's own choice.
RUNTIMES = "onnxruntime-gpu", "onnxruntime-openvino", "onnxruntime-directml", "onnxruntime-qnn", "onnxruntime"
OPENCVS = "opencv-contrib-python", "opencv-python", "opencv-contrib-python-headless", "opencv-python-headless"


def installed_packages() -> set[str]:
    """The names of all that pip has installed here."""
    return {each.name.lower().replace("_", "-") for each in metadata.distributions() if each.name}


def doubled(family: tuple[str, ...], installed: set[str]) -> str | None:
    """What is wrong and how to repair it, if more than one of the family is installed."""
    found = [name for name in family if name in installed]
    if len(found) < 2:
        return None
    repair = f"pip uninstall -y {' '.join(found)} && pip install {found[0]}"
    return f"{' and '.join(found)} overwrite each other; repair: {repair}"
