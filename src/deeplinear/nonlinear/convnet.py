"""The convolutional networks of Compositional MNIST."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.core.machine import require_memory
from deeplinear.errors import InputError, one_of, positive_number, whole_number
from deeplinear.nonlinear.learner import NonlinearLearner

ARCHITECTURES = ("dense", "split")
# For images 28 pixels high; they shrink with the image.
_KERNELS, _HEIGHT = ((9, 27), (7, 21), (5, 15)), 28


@dataclass(frozen=True)
class ConvNet(NonlinearLearner):
    """Three unpadded ReLU convolutions and a linear read-out, without biases.

    On images of 28 × 84 the kernels are 9 × 27, 7 × 21 and 5 × 15. The data must come from
    `three_digit_numbers`, or give its images' height and width as `info["image"]`.

    Args:
        architecture: "dense" has one tower for all outputs. "split" has one for each output
            block, and shares out the channels among them.
        channels: The channels of each layer, over all towers.
        init_scale: The standard deviation of the kernels' starting weights.
        readout_scale: That of the read-out's.
        precision: float32 by default: on a CPU, float64 convolutions take ten times as long.
    """

    architecture: str = "dense"
    channels: int = 32
    init_scale: float = 0.01
    readout_scale: float = 0.01
    precision: str = field(default="float32", kw_only=True)

    public_name = "nonlinear.ConvNet"
    _title = "A convolutional network"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("architecture", self.architecture, ARCHITECTURES)
        object.__setattr__(self, "channels", whole_number("channels", self.channels, minimum=2))
        positive_number("init_scale", self.init_scale)
        positive_number("readout_scale", self.readout_scale)

    def starting_model(self, data: Dataset, rng: np.random.Generator) -> Any:
        from deeplinear.nonlinear.modules import Towers

        image = tuple(data.info.get("image", ()))
        if len(image) != 2 or math.prod(image) != data.input_count:
            raise InputError(
                "A convolutional network needs images. Make the data with three_digit_numbers, "
                'or give the Dataset info={"image": [height, width]}.'
            )
        sizes = np.ceil(np.array(_KERNELS) * image[0] / _HEIGHT).astype(int)
        if min(last := image - (sizes - 1).sum(axis=0)) < 1:
            raise InputError(f"Images of {image[0]} × {image[1]} are too narrow for the kernels.")
        outputs = self._outputs(data)
        width = max(self.channels // len(outputs), 1)
        require_memory(
            4.0 * len(outputs) * width * (last.prod() * max(outputs) + width * sizes.prod(1).sum()),
            "Training this network",
            "Use fewer `channels`.",
        )
        kernels, readouts = [], []
        for count in outputs:
            shapes = zip(sizes, (1, width, width), strict=True)
            kernels.append([rng.normal(0, self.init_scale, (*s, n, width)) for s, n in shapes])
            readouts.append(rng.normal(0, self.readout_scale, (last.prod() * width, count)))
        return Towers(kernels, readouts, image)

    def description(self) -> dict[str, Any]:
        names = ("architecture", "channels", "init_scale", "readout_scale")
        return {"learner": "convnet", **{name: getattr(self, name) for name in names}}

    def _outputs(self, data: Dataset) -> list[int]:
        """How many outputs each tower has."""
        if self.architecture == "dense":
            return [len(data.output_names)]
        blocks = [block for block in data.output_blocks.values() if len(block)]
        if not blocks or np.concatenate(blocks).tolist() != list(range(len(data.output_names))):
            raise InputError("A split network needs output blocks that cover the outputs in order.")
        return [len(block) for block in blocks]
