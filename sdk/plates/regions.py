"""The regions for which a recogniser is shipped."""

from sdk.errors import SdkError

RECOGNIZERS = {"cn": "plate-recognizer", "eu": "plate-recognizer-eu"}


def recognizer_of(region: str) -> str:
    """The name of the region's shipped model."""
    if region not in RECOGNIZERS:
        raise SdkError(f"region is {region!r}; expected {' or '.join(RECOGNIZERS)}, or pass a recognizer of your own")
    return RECOGNIZERS[region]
