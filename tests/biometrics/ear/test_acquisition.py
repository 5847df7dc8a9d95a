"""The bundled networks accept synthetic ears, so these tests need no photos of people."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

from earkey.biometrics.ear.acquisition import read_ear, read_enrollment_ear, read_usable_ears, restore_ear
from earkey.errors import UnusableSample
from tests.biometrics.ear.images import encode_jpeg, encode_png, render_ear, scale_image, transform_image

EAR = render_ear(1)
NOISE = np.random.default_rng(0).integers(0, 256, (640, 480), np.uint8)


def embed_image(models, image):
    return read_ear(models, encode_png(image), checked=False).embedding


def cover_with_hair(image):
    image = image.copy()
    image[:330] = cv2.resize(NOISE[:3, :120], (480, 330)) // 6
    return image


@pytest.fixture(scope="module")
def gallery(ear_models):
    """The embeddings of EAR and of seven other subjects."""
    return np.stack([embed_image(ear_models, render_ear(seed)) for seed in range(1, 9)])


FRAMINGS = {
    "rotated counterclockwise": lambda image: transform_image(image, 60, 0.8),
    "rotated clockwise": lambda image: transform_image(image, -60, 0.8),
    "rotated by 90 degrees": np.rot90,
    "rotated by 180 degrees": lambda image: np.rot90(image, 2),
    "distant and off center": lambda image: transform_image(image, 20, 0.35, 110, -170),
    "underexposed": lambda image: image // 4,
    "low resolution": lambda image: scale_image(image, 0.2),
    "stretched to landscape": lambda image: cv2.resize(image, (640, 480)),
    "tilted and stretched to landscape": lambda image: cv2.resize(transform_image(image, -20, 0.9), (640, 480)),
    "sideways and stretched to portrait": lambda image: cv2.resize(np.rot90(image), (480, 640)),
}


@pytest.mark.parametrize("framing", FRAMINGS)
def test_read_ear_is_invariant_to_framing(ear_models, gallery, framing):
    similarities = gallery @ read_ear(ear_models, encode_jpeg(FRAMINGS[framing](EAR))).embedding
    assert similarities.argmax() == 0
    assert similarities[0] > 0.75


def test_read_ear_is_invariant_to_mirroring(ear_models):
    assert embed_image(ear_models, EAR) @ embed_image(ear_models, EAR[:, ::-1]) == pytest.approx(1, abs=1e-3)


UNUSABLE_IMAGES = {
    "black": (np.zeros_like(EAR), "too_dark"),
    "underexposed ear": (EAR // 25, "too_dark"),
    "white": (np.full_like(EAR, 255), "too_bright"),
    "wall": (NOISE // 32 + 120, "no_ear"),
    "gradient": (np.tile(np.linspace(40, 220, 480, dtype=np.uint8), (640, 1)), "no_ear"),
    "noise": (NOISE, "no_ear"),
    "lamp": (cv2.circle(np.full_like(EAR, 90), (240, 300), 110, 255, cv2.FILLED), "no_ear"),
    "text": (cv2.putText(np.full_like(EAR, 220), "EXIT 36", (20, 340), cv2.FONT_HERSHEY_SIMPLEX, 3, 0, 8), "no_ear"),
    "thumbnail": (scale_image(EAR, 0.03), "too_small"),
    "one pixel": (EAR[320:321, 240:241], "too_small"),
    "one row": (EAR[320:321], "too_small"),
    "defocused": (cv2.GaussianBlur(EAR, (0, 0), 22), "blurred"),
    "covered by hair": (cover_with_hair(EAR), "occluded"),
}


@pytest.mark.parametrize("kind", UNUSABLE_IMAGES)
def test_read_ear_reports_cause_of_unusable_image(ear_models, kind):
    image, expected_code = UNUSABLE_IMAGES[kind]
    with pytest.raises(UnusableSample) as caught:
        read_ear(ear_models, encode_jpeg(image))
    assert caught.value.code == expected_code


def test_unchecked_read_uses_whole_ear_free_image(ear_models):
    assert read_ear(ear_models, encode_jpeg(UNUSABLE_IMAGES["text"][0]), checked=False).crop.std() > 20


def test_unchecked_ear_free_images_match_neither_ears_nor_each_other(ear_models, gallery):
    images = [np.roll(UNUSABLE_IMAGES[kind][0], shift, axis=1) for kind in ("lamp", "text") for shift in (0, 3)]
    embeddings = np.stack([embed_image(ear_models, image) for image in images])
    assert np.abs(embeddings @ gallery.T).max() < 0.25
    assert np.abs(np.triu(embeddings @ embeddings.T, k=1)).max() < 0.25


def test_enrollment_rejects_blur_that_verification_accepts(ear_models, gallery):
    photo = encode_jpeg(cv2.GaussianBlur(EAR, (0, 0), 11))
    assert (gallery @ read_ear(ear_models, photo).embedding).argmax() == 0
    with pytest.raises(UnusableSample) as caught:
        read_enrollment_ear(ear_models, photo)
    assert caught.value.code == "blurred"


def test_stored_sample_is_small_has_no_metadata_and_matches_enrolled_embedding(ear_models):
    ear = read_enrollment_ear(ear_models, encode_jpeg(EAR))
    stored = ear.to_bytes()
    assert len(stored) < 16_000
    assert [name for name, _ in Image.open(io.BytesIO(stored)).applist] == ["APP0"]
    assert restore_ear(ear_models, stored).embedding @ ear.embedding > 0.95


def test_restore_ear_realigns_sample_stored_with_another_side_and_center(ear_models, gallery):
    region = np.asarray(Image.open(io.BytesIO(read_ear(ear_models, encode_jpeg(EAR)).to_bytes())))
    stored = encode_jpeg(transform_image(region[:, ::-1], 12, 0.9, -6, 1))
    assert restore_ear(ear_models, stored).embedding @ gallery[0] > 0.85


def test_restore_ear_accepts_blank_sample(ear_models):
    assert np.isfinite(restore_ear(ear_models, encode_jpeg(np.zeros((240, 192), np.uint8))).embedding).all()


def test_burst_returns_sharpest_frame_first_and_drops_unusable_frames(ear_models):
    images = [cv2.GaussianBlur(EAR, (0, 0), 8), NOISE, EAR, EAR // 8, scale_image(EAR, 0.1), EAR // 25]
    photos = [b"", *map(encode_jpeg, images)]
    ears = read_usable_ears(ear_models, photos)
    assert np.array_equal(ears[0].embedding, read_ear(ear_models, photos[3]).embedding)
    assert len(ears) == 4


def test_burst_runs_embedder_on_matched_frame_only(ear_models, monkeypatch):
    crops, embed = [], ear_models.embed
    monkeypatch.setattr(ear_models, "embed", lambda crop: crops.append(crop) or embed(crop))
    ears = read_usable_ears(ear_models, [encode_jpeg(transform_image(EAR, index, 1, 3 * index)) for index in range(5)])
    assert np.linalg.norm(ears[0].embedding) == pytest.approx(1)
    assert (len(ears), len(crops)) == (5, 1)


def test_burst_of_unusable_frames_reports_most_informative_code(ear_models):
    with pytest.raises(UnusableSample) as caught:
        read_usable_ears(ear_models, [b"", encode_jpeg(NOISE), encode_jpeg(EAR // 25)])
    assert caught.value.code == "too_dark"
