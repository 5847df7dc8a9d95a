"""Photometric augmentation and occlusion. Images are (batch, 1, height, width) gray levels from 0 to 255."""

import math

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, conv2d, grid_sample, interpolate, pad

BLUR_RADIUS = 3  # pixels
EAR_RADIUS = 0.42  # in ear coordinates


def sample_uniform(images: Tensor, low: float, high: float) -> Tensor:
    """Return one value for each image, of shape (batch, 1, 1, 1)."""
    return torch.empty(len(images), 1, 1, 1, device=images.device).uniform_(low, high)


def sample_normal(images: Tensor, deviation: float, mean: float = 0) -> Tensor:
    return torch.empty(len(images), 1, 1, 1, device=images.device).normal_(mean, deviation)


def sample_bernoulli(images: Tensor, probability: float) -> Tensor:
    return sample_uniform(images, 0, 1) < probability


def sample_smooth_noise(images: Tensor, grid_side: int, channel_count: int = 1) -> Tensor:
    """Return Gaussian noise on a coarse grid, interpolated to the size of `images`."""
    noise = torch.randn(len(images), channel_count, grid_side, grid_side, device=images.device)
    return resize_bicubic(noise, images)


def resize_bicubic(grids: Tensor, images: Tensor) -> Tensor:
    """Interpolate `grids` to the size of `images` by two matrix products, which is faster than `interpolate`."""

    def make_basis(grid_side: int, side: int) -> Tensor:
        identity = torch.eye(grid_side, device=grids.device)[None, None]
        return interpolate(identity, (side, grid_side), mode="bicubic", align_corners=True)[0, 0]

    return make_basis(grids.shape[2], images.shape[2]) @ grids @ make_basis(grids.shape[3], images.shape[3]).T


def apply_low_pass(images: Tensor, factor: int) -> Tensor:
    return resize_bicubic(avg_pool2d(images, factor), images)


def degrade_images(images: Tensor, max_blur: Tensor | float) -> Tensor:
    """Apply gamma, uneven lighting, exposure, defocus or motion blur of up to `max_blur` pixels, and sensor noise."""
    images = (images.clamp(0, 255) / 255) ** sample_normal(images, 0.3).exp()
    images = images * (sample_smooth_noise(images, 3) * sample_uniform(images, -0.3, 0.3).relu()).exp()
    is_dim = sample_bernoulli(images, 0.15)
    exposure = torch.where(is_dim, sample_uniform(images, 0.15, 0.6), sample_uniform(images, 0.7, 1.2))
    images = images * (255 * exposure / images.amax((2, 3), keepdim=True).clamp(min=1))
    major_sigma = sample_uniform(images, 0.2, 1) * max_blur * sample_bernoulli(images, 0.35)
    minor_sigma = major_sigma * sample_bernoulli(images, 0.7)
    images = _apply_blur(images, major_sigma, minor_sigma)
    noise_level = sample_uniform(images, -0.1, 0.05).relu() * images.mean((2, 3), keepdim=True)
    return (images + noise_level * torch.randn_like(images)).clamp(0, 255).round()


def deform_images(images: Tensor, max_deviation: Tensor) -> Tensor:
    """Displace the pixels of half of the images smoothly, with a standard deviation of up to `max_deviation` pixels."""
    height, width = images.shape[2:]
    shifts = sample_smooth_noise(images, 5, channel_count=2) * max_deviation * sample_uniform(images, -1, 1).relu()
    x = (torch.arange(0.5, width, device=images.device) + shifts[:, 0]) / width
    y = (torch.arange(0.5, height, device=images.device)[:, None] + shifts[:, 1]) / height
    return grid_sample(images, 2 * torch.stack([x, y], dim=-1) - 1, padding_mode="border", align_corners=False)


def occlude_ears(images: Tensor, x: Tensor, y: Tensor, depth: Tensor) -> tuple[Tensor, Tensor]:
    """Cover each ear from one side with hair or a plain object. Also return the covered fraction of each ear.

    `x` and `y` are the ear coordinates of each pixel. `depth` is how far the occluder extends across the ear, from 0
    (no occluder) to 1.
    """
    angle = sample_normal(images, 1.6, mean=-math.pi / 2)  # Most often from above.
    distance = x * angle.cos() + y * angle.sin() + 0.04 * sample_smooth_noise(images, 6)
    mask = ((distance + EAR_RADIUS * (2 * depth - 1)) * sample_uniform(images, 8, 40) + 0.5).clamp(0, 1) * (depth > 0)
    level = 5 + 220 * sample_uniform(images, 0, 1) ** 2
    strand_angle = sample_uniform(images, -1, 1)
    grid = torch.stack([x * strand_angle.cos() + y * strand_angle.sin(), y.expand_as(images)], dim=-1)[:, 0]
    strands = torch.randn(len(images), 1, 4, 64, device=images.device)
    texture = grid_sample(strands, grid, padding_mode="reflection", align_corners=False)
    occluder = level + texture * (8 + level / 5) * sample_uniform(images, -0.4, 1).relu()
    is_on_ear = (x**2 + y**2 < EAR_RADIUS**2).expand_as(images)
    fraction = (mask * is_on_ear).sum((2, 3), keepdim=True) / is_on_ear.sum((2, 3), keepdim=True).clamp(min=1)
    return images.lerp(occluder, mask), fraction


def _apply_blur(images: Tensor, major_sigma: Tensor, minor_sigma: Tensor) -> Tensor:
    """Convolve each image with its own anisotropic Gaussian at a random angle."""
    offsets = torch.arange(-BLUR_RADIUS, BLUR_RADIUS + 1, device=images.device)
    angle = sample_uniform(images, 0, math.pi)
    major = offsets * angle.cos() + offsets[:, None] * angle.sin()
    minor = offsets[:, None] * angle.cos() - offsets * angle.sin()
    kernels = (-(major**2) / (2 * major_sigma**2 + 0.1) - minor**2 / (2 * minor_sigma**2 + 0.1)).exp()
    padded = pad(images, [BLUR_RADIUS] * 4, mode="replicate").transpose(0, 1)
    return conv2d(padded, kernels / kernels.sum((2, 3), keepdim=True), groups=len(images)).transpose(0, 1)
