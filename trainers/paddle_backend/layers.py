"""The blocks that the Paddle recipes are built from."""

import paddle
from paddle import nn


class Rescale(nn.Layer):
    """(x - mean) / deviation, inside the network so that the model takes plain pixels."""

    def __init__(self, mean: float, deviation: float) -> None:
        super().__init__()
        self.mean, self.deviation = mean, deviation

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return paddle.scale(x, 1 / self.deviation, -self.mean / self.deviation)


def conv(channels: int, filters: int, kernel: int = 3, stride: int = 1) -> nn.Layer:
    """Convolution, batch norm and ReLU. The norm makes scaling the pixels needless."""
    convolution = nn.Conv2D(channels, filters, kernel, stride, kernel // 2, bias_attr=False)
    return nn.Sequential(convolution, nn.BatchNorm2D(filters), nn.ReLU())
