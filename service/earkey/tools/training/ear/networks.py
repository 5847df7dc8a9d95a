"""The two networks. Both take (batch, 1, height, width) gray levels from 0 to 255, and use a MobileNetV4 backbone."""

import timm
import torch
from torch import Tensor, nn

from earkey.biometrics.ear import detection_head

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
CROP_SIZE = (64, 96)


def standardize_images(images: Tensor) -> Tensor:
    centered = images - images.mean((2, 3), keepdim=True)
    # The added gray levels keep the sensor noise of a uniform image from being amplified.
    return centered / (centered.square().mean((2, 3), keepdim=True).sqrt() + 2)


class DetectorNetwork(nn.Module):
    """Fully convolutional. `earkey.biometrics.ear.detection_head` defines the output."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=pretrained, in_chans=1)
        self.body = nn.Sequential(backbone.conv_stem, backbone.bn1, *backbone.blocks[:3])
        output_layer = nn.Conv2d(192, detection_head.CHANNEL_COUNT, 1)
        nn.init.normal_(output_layer.weight, std=0.01)
        self.head = nn.Sequential(nn.Conv2d(96, 192, 1, bias=False), nn.BatchNorm2d(192), nn.ReLU(), output_layer)
        self.to(memory_format=torch.channels_last)

    def forward(self, tiles: Tensor) -> Tensor:
        return self.head(self.body(standardize_images(tiles)))


class FeatureNetwork(nn.Module):
    """The embedder's convolutional layers. The output is the feature maps of the last two stages."""

    OUTPUT_SHAPE = (128, CROP_SIZE[1] // 16, CROP_SIZE[0] // 16)  # of the last stage

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=pretrained, in_chans=1)
        # The last stage keeps its resolution and half of its blocks, which trains faster and to a lower error rate.
        backbone.blocks[3][0].dw_mid.conv.stride = (1, 1)
        self.body = nn.Sequential(backbone.conv_stem, backbone.bn1, *backbone.blocks[:3], backbone.blocks[3][:3])
        self.to(memory_format=torch.channels_last)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        intermediate_features = self.body[:-1](standardize_images(crops))
        return intermediate_features, self.body[-1](intermediate_features)

    def extract_vectors(self, crops: Tensor) -> Tensor:
        return torch.cat([features.flatten(1) for features in self(crops)], dim=1)


class EmbedderNetwork(nn.Module):
    """The served network. Its output is the embedding, followed by the logit that the crop shows an ear."""

    def __init__(self, features: FeatureNetwork, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.features, self.weight, self.bias = features, nn.Parameter(weight), nn.Parameter(bias)

    def forward(self, crops: Tensor) -> Tensor:
        # nn.Linear would be exported as Gemm, which onnxruntime does not quantize.
        return self.features.extract_vectors(crops) @ self.weight + self.bias
