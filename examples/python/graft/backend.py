"""graft behind `onnx.backend`'s interface, as ONNX's test runner takes it. It needs the onnx package."""

from collections.abc import Mapping, Sequence
from typing import Any

import graft
import onnx
from numpy.typing import ArrayLike
from onnx.backend import base


class Prepared(base.BackendRep):
    """A model that is ready to run."""

    def __init__(self, session: graft.Session) -> None:
        self.session = session

    def run(self, inputs: Mapping[str, ArrayLike] | Sequence[ArrayLike], **kwargs: Any) -> tuple[Any, ...]:
        """A sequence has an array for each input that has no initializer."""
        if not isinstance(inputs, Mapping):
            names = [value.name for value in self.session.inputs if not value.has_default]
            inputs = dict(zip(names, inputs, strict=True))
        return tuple(self.session.run(inputs))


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
