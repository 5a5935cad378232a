"""The README's picture, of the shipped models' answers on drawn subjects: python -m benchmarks.showcase FILE.jpg"""

import sys

import cv2
import numpy as np

from benchmarks.sweep.pictures import SUBJECTS
from sdk import DigitReader, PlateReader, SignDetector, draw

_SIDE, _GAP = 300, 6
_WHITE = 255, 255, 255


def showcase() -> np.ndarray:
    """A square for each job, side by side."""
    car, european_car = (SUBJECTS[name]()[320:660, 470:810] for name in ("car", "European car"))
    sign, row = SUBJECTS["road sign"]()[400:620, 530:750], SUBJECTS["row of digits"]()[:, 60:420]
    sheet = cv2.copyMakeBorder(row, 110, 110, 0, 0, cv2.BORDER_REPLICATE)
    answers = [
        draw(car, PlateReader().predict(car)),
        draw(european_car, PlateReader(region="eu").predict(european_car)),
        draw(sign, SignDetector().predict(sign)),
        draw(sheet, DigitReader().predict(sheet)),
    ]
    squares = [cv2.resize(each, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for each in answers]
    return np.hstack([cv2.copyMakeBorder(each, 0, 0, 0, _GAP, cv2.BORDER_CONSTANT, value=_WHITE) for each in squares])


if __name__ == "__main__":
    cv2.imwrite(sys.argv[1], showcase(), [cv2.IMWRITE_JPEG_QUALITY, 88])
