"""The fusions into Circle's own norms and RoPE, with their near misses."""

import pytest
from tflite_trial import Trial, block

each = pytest.mark.parametrize


@pytest.fixture
def net(tmp_path):
    return Trial(tmp_path)


def keras_norm(net, x, axes=(1, 2), variance_axes=None, channels=(4,), centre=None):
    mean = net.mean(x, axes)
    variance = net.mean(net.binary("SquaredDifference", x, centre or mean), variance_axes or axes)
    factor = net.call("Rsqrt", variance + 0.01) * net.weights(*channels)
    return x * factor + (net.weights(*channels) - mean * factor)


def test_instance_norm_fuses_as_keras_spells_it(net):
    y = keras_norm(net, net.input(2, 3, 5, 4))
    net.becomes(net.call("ReLU", y), "INSTANCE_NORM", extension="circle")


def test_instance_norm_fuses_as_a_quotient_and_takes_its_scale_and_bias(net):
    x = net.input(2, 3, 5, 4)
    variance = net.mean(net.call("Square", x - net.mean(x, [2, 1])), [-3, -2])
    y = (x - net.mean(x, [2, 1])) / net.call("Pow", variance + 0.01, 0.5)
    net.becomes(y * net.weights(4) + net.weights(1, 1, 1, 4), "INSTANCE_NORM", extension="circle")


@each("groups", [(4, 1), (2, 2)])
def test_group_norm_fuses_only_with_a_group_for_each_channel(net, groups):
    def reshaped(x, *shape):
        return net.call("Reshape", x, net.integers(shape), shape=shape)

    y = reshaped(
        keras_norm(net, reshaped(net.input(2, 3, 5, 4), 2, 3, 5, *groups), (1, 2, 4), channels=groups),
        2,
        3,
        5,
        4,
    )
    if groups == (4, 1):
        net.becomes(y, "INSTANCE_NORM", extension="circle")
    else:
        net.stays(y, "FuseInstanceNorm", "circle")


@each(
    "how",
    [{"axes": (0, 1, 2)}, {"axes": (1, 3)}, {"variance_axes": (1,)}, {"channels": (4, 1)}, {"centre": 1}],
)
def test_what_is_nearly_instance_norm_stays(net, how):
    net.stays(keras_norm(net, net.input(4, 4, 4, 4), **how), "FuseInstanceNorm", "circle")


def test_tflite_has_no_norms(net):
    x = net.input(2, 3, 5, 4)
    net.stays((keras_norm(net, x), rms_norm(net, x)), "FuseInstanceNorm,FuseRMSNorm")


@each("passes", [None, "ApproximateInstanceNorm"])
def test_an_epsilon_after_the_root_fuses_only_on_request(net, passes):
    x = net.input(2, 3, 5, 4)
    centred = x - net.mean(x, [1, 2])
    y = centred / (net.call("Sqrt", net.mean(centred * centred, [1, 2])) + 1e-9)
    net.becomes(y, "INSTANCE_NORM" if passes else "MEAN SUB MUL MEAN SQRT ADD DIV", passes, "circle")


def rms_norm(net, x, axes=(-1,), other=None):
    return x * net.call("Rsqrt", net.mean(x * (other or x), axes) + 0.01)


def test_rms_norm_fuses_and_takes_its_scale_but_no_bias(net):
    y = rms_norm(net, net.input(2, 3, 4)) * net.weights(4) + net.weights(4)
    net.becomes(y, "RMS_NORM ADD", extension="circle")


@each("how", [{"axes": (1,)}, {"axes": (1, 2)}, {"other": 2}])
def test_what_is_not_circles_rms_norm_stays(net, how):
    net.stays(rms_norm(net, net.input(4, 4, 4), **how), "FuseRMSNorm", "circle")


def rope(net, starts=(4, 0), table=(1, 1, 1, 8), operator="StridedSlice", other=None):
    x = net.input(1, 2, 3, 8)
    first, second = (block(net, other or x, (0, 0, 0, start), (1, 2, 3, 4), operator) for start in starts)
    turned = net.call("Concatenation", net.call("Neg", first), second, shape=x.shape, axis=-1)
    return x * net.weights(*table) + turned * net.weights(*table)


@each("operator", ["StridedSlice", "Slice"])
def test_rope_fuses(net, operator):
    net.becomes(rope(net, operator=operator), "ROPE", extension="circle")


@each("how", [{"starts": (0, 4)}, {"starts": (3, 0)}, {"table": (1, 1, 3, 8)}])
def test_what_is_not_circles_rope_stays(net, how):
    net.stays(rope(net, **how), "FuseRoPE", "circle")


def test_the_halves_of_another_tensor_are_no_rope(net):
    net.stays(rope(net, other=net.input(1, 2, 3, 8)), "FuseRoPE", "circle")
