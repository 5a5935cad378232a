import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sdk import CatClassifier
from sdk.vision.closer_views import closer_views


@given(st.integers(1, 900), st.integers(330, 900), st.integers(0, 6), st.integers(0, 6))
def test_each_view_holds_the_strongest_place_and_is_smaller_than_the_last(height, width, row, column):
    image, places = np.zeros((height, width, 3), np.uint8), np.zeros((7, 7, 1))
    image[int((row + 0.5) / 7 * height), int((column + 0.5) / 7 * width)] = 255
    places[row, column] = 1
    views = closer_views(image, places, 224)
    assert len(views) == 3 and all(view.size for view in views)
    assert width > views[0].shape[1] > views[1].shape[1] > views[2].shape[1]
    assert height < 20 or all(view.any() for view in views)


def test_a_thumbnail_has_no_closer_view():
    assert closer_views(np.zeros((112, 112, 3), np.uint8), np.zeros((7, 7, 1)), 224) == []


def test_only_a_doubtful_photo_gets_closer_looks_and_each_has_an_equal_say(monkeypatch):
    classifier, batches = CatClassifier(), []
    photo = np.random.default_rng(0).integers(256, size=(480, 640, 3), dtype=np.uint8)

    def answer(whole, closer):
        def run(images):
            batches.append(len(images))
            for_cat = whole if len(batches) == 1 else closer
            return [np.array([[for_cat, 0.0]] * len(images)), np.zeros((len(images), 7, 7, 1))]

        batches.clear()
        monkeypatch.setattr(classifier.model, "run", run)
        return classifier.predict(photo)

    assert answer(whole=-9, closer=9).label == "non-cat" and batches == [1]
    assert answer(whole=-0.9, closer=0.4).label == "cat" and batches == [1, 3]
    assert answer(whole=-0.9, closer=0.2).label == "non-cat"
