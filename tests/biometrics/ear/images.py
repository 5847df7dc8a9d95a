"""Grayscale test images."""

import cv2
import numpy as np

from earkey.tools.synthetic import SyntheticSubject


def render_ear(seed, sample_index=0):
    return cv2.imdecode(np.frombuffer(SyntheticSubject(seed).make_photo(sample_index), np.uint8), cv2.IMREAD_GRAYSCALE)


def encode_jpeg(image, quality=90):
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def encode_png(image):
    return cv2.imencode(".png", image)[1].tobytes()


def scale_image(image, factor):
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def transform_image(image, degrees, scale, x=0, y=0):
    height, width = image.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, scale)
    matrix[:, 2] += x, y
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
