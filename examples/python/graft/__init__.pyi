"""
Simplifies, converts and runs ONNX, TFLite, Circle and OpenVINO models.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy
import numpy.typing
import onnx

# `GRAFT_WRITE_DOCS=1 tests/run python` writes this file from the module.

__version__: str

def _command(arguments: Sequence[bytes]) -> int: ...

class Error(RuntimeError):
    """
    Bad input or misuse. The message is one line: the place, then the cause.
    """

class UsageError(Error, ValueError):
    """
    Arguments contradict each other, or one has a value that is never valid.
    """

class CheckError(Error):
    """A check found a difference, or could compare nothing."""

class ConversionError(Error):
    """
    The model has nodes that the format cannot express. The message lists them.
    """

class Comparison:
    """What comparing two models found. It is true if they agree."""

    def __repr__(self) -> str: ...
    def __bool__(self) -> bool: ...
    @property
    def agree(self) -> bool:
        """Whether something was compared, and nothing differed."""

    @property
    def complete(self) -> bool:
        """Whether every output was compared, and agreed."""

    @property
    def largest_difference(self) -> float:
        """As a share of an output's largest element."""

    @property
    def message(self) -> str:
        """Names the outputs that differ or went unchecked."""

    @property
    def first_difference(self) -> list[str] | None:
        """
        The node of each model at which their values first part, if that is known.
        """

class WeightSavings:
    """What storing weights smaller did."""

    def __repr__(self) -> str: ...
    @property
    def bytes_before(self) -> int:
        """Of the weights that changed."""

    @property
    def bytes_after(self) -> int:
        """Of the same weights, with their scales."""

    @property
    def error(self) -> float | None:
        """The largest change of an output, as a share of its largest element."""

class Report:
    """What `optimize` or `convert` did to a model."""

    def __repr__(self) -> str: ...
    @property
    def passes(self) -> dict[str, int]:
        """How many changes each pass made."""

    @property
    def needs_opset(self) -> dict[str, int]:
        """
        The passes that would have done more at a later opset, with that opset.
        """

    @property
    def warnings(self) -> list[str]:
        """These were also issued as Python warnings."""

    @property
    def check(self) -> Comparison | None:
        """The comparison that `check` asked for."""

    @property
    def near_misses(self) -> list[str] | None:
        """Where the rule named by `explain` nearly fired, and why it did not."""

    @property
    def weights(self) -> WeightSavings | None:
        """What `weights` saved and cost."""

class Value:
    """An input or output of a model."""

    def __repr__(self) -> str: ...
    @property
    def name(self) -> str:
        """As the file has it."""

    @property
    def dtype(self, /) -> numpy.dtype[Any] | None:
        """None if it is unknown, or NumPy has no such type."""

    @property
    def shape(self) -> list[int | str | None] | None:
        """
        Each axis has a size, a name or None. It is None if the rank is unknown.
        """

    @property
    def has_default(self) -> bool:
        """Whether it is an input that a run may leave out."""

class Model:
    """
    A graph with its weights, which `load` gives. `str` prints the whole graph.
    """

    @property
    def format(self) -> str:
        """It is "onnx", "tflite", "circle" or "openvino"."""

    @property
    def inputs(self) -> list[Value]:
        """In the file's order."""

    @property
    def outputs(self) -> list[Value]:
        """In the file's order."""

    @property
    def operators(self) -> dict[str, int]:
        """How many of each operator its file would have."""

    @property
    def report(self) -> Report | None:
        """What `optimize` or `convert` last did to it."""

    def to_bytes(self) -> bytes:
        """The contents of its file. OpenVINO IR takes two files, so `save` that."""

    def to_onnx(self) -> onnx.ModelProto:
        """An ONNX model as an `onnx.ModelProto`."""

    def __getstate__(self) -> bytes: ...
    def __setstate__(self, arg: bytes | bytearray | memoryview, /) -> None: ...
    def __copy__(self) -> Model: ...
    def __deepcopy__(self, arg: object, /) -> Model: ...
    def __str__(self) -> str: ...
    def __repr__(self) -> str: ...

def load(model: Model | str | os.PathLike[str] | bytes | onnx.ModelProto, *, mapped: bool = False) -> Model:
    """
    Reads a model from a path, from the bytes of a file, or from an `onnx.ModelProto`.

    A path's extension gives the format: .onnx, .tflite, .circle or OpenVINO's .xml. With `mapped` the weights
    stay in the file, which saves their memory. The file may then be replaced or deleted, but writing into it,
    as `onnx.save` does, may crash the process for as long as the model or a Session of it lives.
    """

def save(
    model: Model | str | os.PathLike[str] | bytes | onnx.ModelProto, path: str | os.PathLike[str]
) -> None:
    """
    Writes a model as it is, whole or not at all, in the format that the path's extension names.

    Another format than its own seldom has all its operators. `convert` rewrites a model for one.
    """

@overload
def optimize(
    model: onnx.ModelProto,
    output: str | os.PathLike[str] | None = None,
    *,
    passes: Sequence[str] | None = None,
    disable: Sequence[str] = (),
    opset: int | None = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    dims: Mapping[str, int] | None = None,
    check: bool = False,
    inputs: Mapping[str, numpy.typing.ArrayLike | None]
    | Sequence[numpy.typing.ArrayLike | None]
    | None = None,
    max_growth: int | None = None,
    write_shapes: bool = False,
    explain: str | None = None,
) -> onnx.ModelProto:
    """
    Simplifies a model as `graft opt` does, and saves it too if `output` is a path.

    An `onnx.ModelProto` gives a new one, and is itself left as it is. After an error nothing is written.

    Args:
        passes: Run just these passes or pipelines, in order. `graft.passes()` lists them.
        disable: Leave out these passes.
        opset: First raise an ONNX model to this opset.
        input_shapes: Fix the shapes of these inputs.
        dims: Fix the axes that have these names, on every input.
        check: Compare results before and after, and raise a CheckError if they differ.
        inputs: Arrays to check with, in place of seeded data. They turn `check` on.
        max_growth: The most bytes that folding one node may add; 1 MiB by default.
        write_shapes: Save the type of each value in an ONNX file.
        explain: A rule whose near misses are wanted in the report.
    """

@overload
def optimize(
    model: bytes | bytearray | memoryview,
    output: str | os.PathLike[str] | None = None,
    *,
    passes: Sequence[str] | None = None,
    disable: Sequence[str] = (),
    opset: int | None = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    dims: Mapping[str, int] | None = None,
    check: bool = False,
    inputs: Mapping[str, numpy.typing.ArrayLike | None]
    | Sequence[numpy.typing.ArrayLike | None]
    | None = None,
    max_growth: int | None = None,
    write_shapes: bool = False,
    explain: str | None = None,
) -> bytes:
    """The bytes of a file give the bytes of the simplified one."""

@overload
def optimize(
    model: Model | str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    passes: Sequence[str] | None = None,
    disable: Sequence[str] = (),
    opset: int | None = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    dims: Mapping[str, int] | None = None,
    check: bool = False,
    inputs: Mapping[str, numpy.typing.ArrayLike | None]
    | Sequence[numpy.typing.ArrayLike | None]
    | None = None,
    max_growth: int | None = None,
    write_shapes: bool = False,
    explain: str | None = None,
) -> Model:
    """
    A Model is changed in place and returned, and a path gives a new Model.

    Its `report` says what was done. After an error it is as it was.
    """

def convert(
    model: Model | str | os.PathLike[str] | bytes | onnx.ModelProto,
    to: str | os.PathLike[str],
    *,
    opset: int | None = None,
    weights: str | None = None,
    image_inputs: str | None = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    dims: Mapping[str, int] | None = None,
    check: bool = False,
    inputs: Mapping[str, numpy.typing.ArrayLike | None]
    | Sequence[numpy.typing.ArrayLike | None]
    | None = None,
) -> Model:
    """
    Gives a simplified model in another format, as `graft convert` does.

    Inputs and outputs keep their names, order, types and layout. What the format cannot express raises a
    ConversionError that lists each such node, and nothing is written.

    Args:
        to: The path to save it at, or just a format: "onnx", "tflite", "circle" or "openvino".
        opset: That of an ONNX result.
        weights: Store the weights of layers as "f16", "int8" or "int4".
        image_inputs: Make inputs that are images "channels-first" or "channels-last".
        input_shapes, dims, check, inputs: As for `optimize`. With `image_inputs`, give shapes in the old
            layout and arrays in the new one.
    """

def compare(
    first: Model | str | os.PathLike[str] | bytes | onnx.ModelProto,
    second: Model | str | os.PathLike[str] | bytes | onnx.ModelProto,
    *,
    inputs: Mapping[str, numpy.typing.ArrayLike | None]
    | Sequence[numpy.typing.ArrayLike | None]
    | None = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    dims: Mapping[str, int] | None = None,
    tolerance: float | None = None,
) -> Comparison:
    """
    Says whether two models of any formats give the same results, as `graft compare` does.

    Args:
        inputs: Arrays for the first model's inputs. The others get seeded data.
        input_shapes, dims: The sizes of that data.
        tolerance: The difference allowed, as a share of an output's largest element. For f32 it is 1e-4.
    """

def cut(
    model: Model | str | os.PathLike[str] | bytes | onnx.ModelProto,
    *,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
) -> Model:
    """
    Gives the part of a model between the values of these names. By default it keeps the model's outputs.
    """

def passes() -> dict[str, str]:
    """Gives the name of each pass and pipeline, with what it does."""

class State:
    """
    What one sequence carries from run to run: caches, recurrent states and the file's variables.
    """

    def __getitem__(self, input: str) -> numpy.typing.NDArray[Any] | None:
        """A copy of what that input gets next, or None before the first run."""

    def reserve(self, tokens: int) -> None:
        """
        Makes room in the caches. Otherwise they move whenever their length has doubled.
        """

    def reset(self) -> None:
        """Starts a new sequence."""

    def copy(self) -> State:
        """A sequence of its own from here on, as for a beam."""

    def __copy__(self) -> State: ...
    def __deepcopy__(self, arg: object, /) -> State: ...

class Layer:
    """Where the time of one node went in one run."""

    def __repr__(self) -> str: ...
    @property
    def name(self) -> str:
        """The node's."""

    @property
    def operation(self) -> str:
        """The operators that were fused into it, such as "Conv+Add+Relu"."""

    @property
    def kernel(self) -> str:
        """Such as "avx2 reshaped-only-rhs 6x16", or "plain" for an evaluator."""

    @property
    def start(self) -> float:
        """In seconds since the run began."""

    @property
    def seconds(self) -> float:
        """How long it took."""

    @property
    def flops(self) -> float:
        """The multiplications and additions of a product or convolution."""

    @property
    def fallback(self) -> str:
        """Why an MLGO table's choice was not used, if it was not."""

class Device:
    """Where a Session can run."""

    def __repr__(self) -> str: ...
    @property
    def id(self) -> str:
        """What a Session takes as `device`: "cpu" or "opencl:N"."""

    @property
    def name(self) -> str:
        """As its driver gives it."""

    @property
    def kind(self) -> str:
        """It is "cpu", "gpu" or "other"."""

    @property
    def memory(self) -> int:
        """In bytes. Zero for graft's own CPU kernels."""

    @property
    def problem(self) -> str:
        """Why it cannot be used. Empty if it can."""

def devices() -> list[Device]:
    """Gives the CPU, and then each OpenCL device."""

class Session:
    """A model made ready to run. Several threads may run it at once."""

    def __init__(
        self,
        model: Model | str | os.PathLike[str] | bytes | onnx.ModelProto,
        *,
        threads: int = 1,
        device: str = "cpu",
        precision: str = "f32",
        isa: str | None = None,
        mlgo: str | os.PathLike[str] | None = None,
        winograd: bool = True,
    ) -> None:
        """
        Simplifies a copy of the model, and packs its weights. If it cannot run, the Error lists why.

        Args:
            threads: For each layer on the CPU.
            device: "cpu", "opencl:N", or "opencl" for the first device that can hold the model.
            precision: With "bf16", products round their factors, on processors that are faster for it.
            isa: Force an instruction set, such as "avx2".
            mlgo: The file of an MLGO table that picks the kernels.
            winograd: Whether 3x3 convolutions may use a faster method that rounds about ten times as much.
        """

    @property
    def inputs(self) -> list[Value]:
        """In the order that `run` takes a list of them."""

    @property
    def outputs(self) -> list[Value]:
        """In the order that `run` gives them."""

    def run(
        self,
        inputs: Mapping[str, numpy.typing.ArrayLike | None] | Sequence[numpy.typing.ArrayLike | None],
        state: State | None = None,
    ) -> list[numpy.typing.NDArray[Any]]:
        """
        Gives a list of the outputs, for arrays by name or in order. Other threads run meanwhile.

        An input must have the model's dtype, and is not copied if it is C-contiguous. The outputs are
        the caller's to keep and to change. The inputs that a `state` feeds may be left out, and the outputs
        that go to it are None in the list.
        """

    def profile(
        self,
        inputs: Mapping[str, numpy.typing.ArrayLike | None] | Sequence[numpy.typing.ArrayLike | None],
        state: State | None = None,
    ) -> list[Layer]:
        """Runs the model, and gives its nodes' times in the order that they ran."""

    def state(self, links: Mapping[str, str] | None = None) -> State:
        """
        Starts a sequence of runs, in which outputs feed inputs.

        `links` maps each such output's name to its input's. By default an output named like
        `present.0.key` feeds the input named like `past_key_values.0.key`. The file's variables keep their
        values too.
        """

def cook(recipe: str, *, format: str = "tflite", seed: int = 0) -> bytes:
    """
    Gives the bytes of the "tflite" or "circle" file that a recipe's text describes.

    `seed` is for its random fillers.
    """

def uncook(model: Model | str | os.PathLike[str] | bytes | onnx.ModelProto) -> str:
    """
    Gives a recipe for a TFLite or Circle model, and warns of what a recipe cannot hold.
    """
