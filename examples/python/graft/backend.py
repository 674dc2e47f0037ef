"""graft behind `onnx.backend`'s interface, as ONNX's test runner takes it. It needs the onnx package."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import graft
import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx.backend import base


class Prepared(base.BackendRep):
    """A model that is ready to run."""

    def __init__(self, session: graft.Session) -> None:
        self.session = session
        self.outputs: Callable[..., tuple[Any, ...]] = base.namedtupledict(
            "Outputs", [value.name for value in session.outputs]
        )

    def run(
        self, inputs: Mapping[str, ArrayLike] | Sequence[ArrayLike] | NDArray[Any], **kwargs: Any
    ) -> tuple[Any, ...]:
        """A sequence has an array for each input without an initializer. The result also takes names."""
        if not isinstance(inputs, Mapping):
            names = [value.name for value in self.session.inputs if not value.has_default]
            inputs = dict(zip(names, [inputs] if isinstance(inputs, np.ndarray) else inputs, strict=True))
        return self.outputs(*self.session.run(inputs))


class Backend(base.Backend):
    """Runs on the CPU."""

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> Prepared:
        return Prepared(graft.Session(model, device=device.lower()))

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device == "CPU"


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
supports_device = Backend.supports_device
