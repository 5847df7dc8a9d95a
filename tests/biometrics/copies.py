"""Synthetic samples of one subject, and altered copies of them."""

from functools import cache

import cv2
import numpy as np
import orjson

from earkey.tools.synthetic import SyntheticSubject

SUBJECT = SyntheticSubject(3)


def encode_jpeg(image, quality=85):
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


@cache
def make_photo(index):
    return SUBJECT.make_photo(index)


def alter_photo(photo, alteration):
    image = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_GRAYSCALE)
    return encode_jpeg(PHOTO_ALTERATIONS[alteration](image), 70)


def rotate_image(image, degrees):
    height, width = image.shape
    return cv2.warpAffine(image, cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1), (width, height))


PHOTO_ALTERATIONS = {
    "reencoded": lambda image: image,
    "cropped_5_percent": lambda image: image[16:-16, 12:-12],
    "cropped_15_percent": lambda image: image[48:-48, 36:-36],
    "cropped_and_stretched": lambda image: cv2.resize(image[:, 72:], image.shape[::-1]),
    "downscaled": lambda image: cv2.resize(image, None, fx=0.37, fy=0.37, interpolation=cv2.INTER_AREA),
    "upscaled": lambda image: cv2.resize(image, None, fx=2.3, fy=2.3),
    "rotated": lambda image: rotate_image(image, 3),
    "mirrored": lambda image: image[:, ::-1],
    "gamma": lambda image: (220 * (image / 255) ** 0.85).astype(np.uint8),
    "noise": lambda image: np.random.default_rng(0).normal(image, 8).clip(0, 255).astype(np.uint8),
}


def alter_gesture(document, *, stretch=1.0, gain=1.0, degrees=0.0, noise=0.0, trim=0.0):
    """Return `document`, in SI units, as bytes. `noise` is in m/s², and the gyroscope gets a fifth of it."""
    rng, altered = np.random.default_rng(0), {"source": "si"}
    rotation = cv2.Rodrigues(np.radians(degrees) * np.array([0.6, 0.0, 0.8]))[0]
    for sensor, deviation in (("accelerometer", noise), ("gyroscope", noise / 5)):
        if sensor in document:
            rows = np.array(document[sensor])[round(trim * len(document[sensor])) :]
            values = rng.normal(gain * rows[:, 1:] @ rotation, deviation)
            altered[sensor] = np.column_stack([stretch * rows[:, 0], values]).tolist()
    return orjson.dumps(altered)
