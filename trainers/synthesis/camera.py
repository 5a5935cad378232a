"""What light, lenses and sensors do to a picture."""

import cv2
import numpy as np
from numpy.random import Generator

_GRAIN: np.ndarray = np.random.default_rng(0).standard_normal(1 << 21, np.float32)
_GAMMAS = (255 * np.linspace(0, 1, 256) ** 1.5 ** np.linspace(-1, 1, 33)[:, None]).round().astype(np.uint8)
_LUMA = (0.114, 0.587, 0.299)


def recolour(image: np.ndarray, rng: Generator, strength: float = 1.0) -> np.ndarray:
    """Saturation, white balance, contrast and gamma."""
    saturation, gain, lift, gamma, *cast = rng.uniform(-strength, strength, 7).tolist()
    kept = 1 + 0.5 * saturation - 0.1 * strength
    mixing = []
    for channel, tint in enumerate(cast):
        scale = (1 + 0.35 * gain) * (1 + 0.13 * tint)
        mixing.append(
            [*(scale * ((1 - kept) * luma + kept * (at == channel)) for at, luma in enumerate(_LUMA)), 22 * lift]
        )
    return cv2.LUT(cv2.transform(image, np.array(mixing)), _GAMMAS[round(16 + 16 * gamma)])


def grey(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Channels are weighed at random, since infrared sees paints otherwise than the eye."""
    weights = 0.4 * rng.random(3) + _LUMA
    return cv2.transform(image, np.tile(weights / weights.sum(), (3, 1)))


def noise(image: np.ndarray, rng: Generator, deviation: float) -> np.ndarray:
    if image.size < len(_GRAIN):
        start = rng.integers(len(_GRAIN) - image.size)
        grain = _GRAIN[start : start + image.size].reshape(image.shape)
    else:
        grain = np.resize(_GRAIN, image.shape)
    return cv2.addWeighted(image, 1, grain, deviation, 0, dtype=cv2.CV_8U)


def lighting(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A soft glare, uneven light, or a hard-edged shadow."""
    height, width = image.shape[:2]
    choice = rng.random()
    if choice < 0.35:
        glare = cv2.resize(
            np.array(rng.random((2, 4, 1)) ** 4 * rng.uniform(60, 220) * np.ones(3), np.float32), (width, height)
        )
        return cv2.add(image, glare, dtype=cv2.CV_8U)
    if choice < 0.7:
        light = cv2.resize(np.array(rng.uniform(0.45, 1.3, (2, 3, 1)) * np.ones(3), np.float32), (width, height))
    else:
        light = np.ones(image.shape, np.float32)
        left, right = rng.uniform(-0.3, 1.1, 2) * height
        shadow = np.array([[0, 0], [width, 0], [width, right], [0, left]], np.int32)
        cv2.fillPoly(light, [shadow], (rng.uniform(0.3, 0.75),) * 3)
    return cv2.multiply(image, light, dtype=cv2.CV_8U)


def headlamp(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A dim picture, washed out from one side by a lamp."""
    height, width = image.shape[:2]
    across = np.exp(-(((np.arange(width) / width + rng.uniform(0, 0.5)) / rng.uniform(0.3, 0.7)) ** 2))
    down = np.linspace(rng.uniform(0.55, 1), rng.uniform(0.55, 1), height)
    glare = (rng.uniform(100, 290) * np.outer(down, across[:: rng.choice([-1, 1])])).astype(np.float32)
    contrast = max(cv2.meanStdDev(image)[1].mean(), 15)
    dimming = min(rng.uniform(7, 35) / contrast, 1)  # a picture that is dim already would be lost in the noise
    dimmed = cv2.addWeighted(image, dimming, cv2.merge([glare] * 3), 1, 0, dtype=cv2.CV_8U)
    return noise(dimmed, rng, rng.uniform(1, 6.5))


def night(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A dim and grainy picture with a lamp in it, anywhere."""
    height, width = image.shape[:2]
    reach = rng.uniform(0.06, 0.45) * width
    across, down = (np.exp(-(((np.arange(side) - rng.random() * side) / reach) ** 2)) for side in (width, height))
    glare = (rng.uniform(60, 300) * np.outer(down, across)).astype(np.float32)
    dimmed = cv2.addWeighted(image, rng.uniform(0.2, 0.55), cv2.merge([glare] * 3), 1, 0, dtype=cv2.CV_8U)
    return noise(dimmed, rng, rng.uniform(1, 7))


def blur(image: np.ndarray, rng: Generator, radius: float) -> np.ndarray:
    """Motion, poor focus or too few pixels, of about `radius` pixels."""
    height, width = image.shape[:2]
    choice = rng.random()
    if choice < 0.3:
        streak = np.zeros((9, 9), np.float32)
        angle = rng.uniform(0, np.pi)
        reach = np.minimum(1.8 * radius, 4) * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(streak, np.int32(4.5 - reach).tolist(), np.int32(4.5 + reach).tolist(), 1)
        return cv2.filter2D(image, -1, streak / streak.sum())
    if choice < 0.55:
        return cv2.GaussianBlur(image, (0, 0), radius)
    scale = 1 / (1 + 1.15 * radius)
    small = cv2.resize(
        image, (max(round(width * scale), 2), max(round(height * scale), 2)), interpolation=cv2.INTER_AREA
    )
    return cv2.resize(jpeg(small, rng) if choice < 0.8 else small, (width, height))


def motion(image: np.ndarray, rng: Generator, length: float) -> np.ndarray:
    """A streak of `length` pixels, mostly across, as a passing car leaves."""
    angle = rng.normal(0, 0.25) if rng.random() < 0.7 else rng.uniform(0, np.pi)
    reach = np.array([np.cos(angle), 0.6 * np.sin(angle)]) * length / 2
    centre = np.abs(reach).astype(int) + 1
    streak = np.zeros(2 * centre[::-1] + 1, np.float32)
    cv2.line(streak, np.int32(centre + 0.5 - reach).tolist(), np.int32(centre + 0.5 + reach).tolist(), 1)
    return cv2.filter2D(image, -1, streak / streak.sum())


def overexpose(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A flash or a long exposure: light strokes bloom and burn out, and paints fade."""
    bloomed = cv2.addWeighted(image, 1, cv2.blur(image, (3, 3)), rng.uniform(0, 0.8), 0, dtype=cv2.CV_32F)
    lift, mean = rng.uniform(0, 60), sum(cv2.mean(bloomed)) / 3
    gain = min(rng.uniform(1.1, 2.3) * 255 / max(float(bloomed.max()), 60), (240 - lift) / max(mean, 1))
    return cv2.convertScaleAbs(bloomed, alpha=gain, beta=lift)


def jpeg(image: np.ndarray, rng: Generator) -> np.ndarray:
    encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
