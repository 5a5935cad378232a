"""Bringing a released spec up to the current schema. This is the only place that knows the older ones."""

from dataclasses import asdict
from typing import Any

from sdk.plates.chinese import CHINESE, SMALL_TWO_ROWS, TWO_ROWS
from sdk.text.format import ONE_ROW


def from_schema_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Schema 1 left to the code what schema 2 says in the file: all its plate models were Chinese, and of one shape."""
    added: dict[str, Any] = {"schema": 2}
    if fields["kind"] == "plate-detector":
        added["labels"] = ["plate"]
        added["scan"] = {"stride": 16, "narrowest": 11, "widest": 84, "typical": [32, 11], "level_step": 4}
        # Such a detector had a second, lower threshold for a second scan. One scan needs that one.
        added["thresholds"] = {"proposal": min(fields["thresholds"].values())}
    if fields["kind"] == "plate-recognizer":
        calibration = fields["calibration"]
        added["text"] = asdict(CHINESE)
        added["traits"] = {
            "colour": ["blue", "yellow", "green", "yellow-green", "white", "black", "unknown"],
            "layout": [ONE_ROW, TWO_ROWS, SMALL_TWO_ROWS, "partial", "not-a-plate"],
        }
        added["calibration"] = {}
        # Its calibration saw only whole plates. The other weights do what that release's rules did.
        added["confidence"] = {
            "read": calibration.get("slope", 1.0),
            "bias": calibration.get("offset", 0.0),
            "wrong_colour": -6.0,
            "out_of_frame": -8.0,
            "unlike_a_plate": -3.0,
        }
    return fields | added
