import pickle

import cv2
import numpy as np
import pytest

import sdk
from sdk.vision.classifier import SHIPPED_CLASSIFIERS
from tests.drawn import digit


def on_paper(character):
    light = np.linspace(110, 245, 400)[None] * np.linspace(0.85, 1, 400)[:, None]
    grain = np.random.default_rng(0).normal(0, 3, light.shape)
    return (light * (1 - 0.7 * digit(character, 400, 130, (40, 230)) / 255) + grain).clip(0, 255).astype(np.uint8)


def transparent(character, shade):
    return np.dstack([np.full((200, 200, 3), shade, np.uint8), digit(character, 200, 120, (30, 40))])


WAYS = {
    "as in MNIST": digit,
    "dark on light": lambda each: 255 - digit(each),
    "small in a corner": lambda each: 255 - digit(each, 1500, 160, (1200, 90)),
    "uneven light": on_paper,
    "thin": lambda each: 255 - cv2.erode(digit(each, 500, 380, (50, 100)), np.ones((21, 21))),
    "black on nothing": lambda each: transparent(each, 0),
    "white on nothing": lambda each: transparent(each, 255),
}


@pytest.mark.parametrize("way", WAYS)
def test_digits_as_people_have_them(way):
    results = sdk.DigitClassifier().predict_batch([WAYS[way](each) for each in "0123456789"])
    assert "".join(result.label for result in results) == "0123456789"


def test_blank_paper_scores_low():
    paper = (
        (np.linspace(150, 240, 300) + np.random.default_rng(0).normal(0, 5, (300, 300))).clip(0, 255).astype(np.uint8)
    )
    paper[200:203, 100:103] = 0  # dust
    assert sdk.DigitClassifier().predict(paper).score < 0.2
    assert sdk.DigitClassifier().predict(paper[:28, :28]).score < 0.2


@pytest.mark.parametrize("name", SHIPPED_CLASSIFIERS)
def test_every_classifier_keeps_the_contract(name, scene):
    classifier = SHIPPED_CLASSIFIERS[name]()
    result = classifier.predict(scene, top_k=100)
    assert result.top[0] == (classifier.labels[result.index], result.score) == (result.label, result.score)
    assert sum(score for _, score in result.top) == pytest.approx(1, abs=1e-4)
    assert [each.label for each in classifier.predict_batch([scene] * 40)] == [result.label] * 40
    assert pickle.loads(pickle.dumps(classifier)).predict(scene, top_k=100) == result
    assert classifier.predict(np.full((50, 70), 200, np.uint8)).score == pytest.approx(1 / len(classifier.labels))
    assert classifier.predict(np.arange(3, dtype=np.uint8)[None] * 100).label in classifier.labels
    assert classifier.device == "cpu"


def test_a_drawn_no_entry_sign():
    sign = cv2.circle(np.full((90, 90, 3), (150, 170, 140), np.uint8), (45, 45), 38, (35, 30, 200), -1, cv2.LINE_AA)
    result = sdk.SignClassifier().predict(cv2.rectangle(sign, (17, 39), (73, 51), (240, 240, 240), -1))
    assert (result.index, result.label) == (22, "No entry")
