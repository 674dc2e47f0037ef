"""ONNX graphs that repeat something `n` times. The arithmetic and the data of each grow linearly with `n`."""

from collections.abc import Callable, Iterable

import numpy as np
import onnx
from numpy.typing import ArrayLike

Weights = dict[str, ArrayLike]
GRAPHS: dict[str, Callable[[int], onnx.ModelProto]] = {}
LAST, FIRST = "Transpose<perm=[0,2,3,1]>", "Transpose<perm=[0,3,1,2]>"
LAYER = '<domain: "own", opset_import: ["": 17]> Layer (x, c) => (y) { a = Add(x, c) y = Tanh(a) }'


def graph(make: Callable[[int], onnx.ModelProto]) -> Callable[[int], onnx.ModelProto]:
    GRAPHS[make.__name__] = make
    return make


def repeated(text: str, n: int, separator: str = " ") -> str:
    """In each copy, # is its number and @ the next."""
    return separator.join(text.replace("#", str(i)).replace("@", str(i + 1)) for i in range(n))


def listed(text: str, n: int) -> str:
    return repeated(text, n, ",")


def numbered(name: str, values: Iterable[ArrayLike]) -> Weights:
    return {f"{name}{i}": value for i, value in enumerate(values)}


def noise(name: str, n: int, *shape: int) -> Weights:
    return numbered(name, np.random.default_rng(ord(name)).uniform(-1, 1, (n, *shape)).astype(np.float32))


def model(inputs: str, outputs: str, body: str, weights: Weights | None = None) -> onnx.ModelProto:
    header, functions = '<ir_version: 8, opset_import: ["": 17]>', ""
    if "own.Layer" in body:
        header, functions = header.replace("17", '17, "own": 1'), LAYER
    result = onnx.parser.parse_model(f"{header} growth ({inputs}) => ({outputs}) {{ {body} }} {functions}")
    for name, value in (weights or {}).items():
        result.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    return result


def chain(n: int, shape: str, link: str, weights: Weights | None = None) -> onnx.ModelProto:
    """`link` computes x@ from x#."""
    return model(f"float[{shape}] x0", f"float[{shape}] x{n}", repeated(link, n), weights)


def summed(
    n: int, shape: str, result: str, term: str, weights: Weights | None = None, start: str = ""
) -> onnx.ModelProto:
    """`term` computes t#. All the terms come first, so they are alive at once."""
    sums = "s0 = Neg(t0)" + repeated(" s@ = Add(s#, t#)", n)
    return model(f"float[{shape}] x", f"float[{result}] s{n}", f"{start} {repeated(term, n)} {sums}", weights)


def joined(n: int, shape: str, result: str, term: str, weights: Weights, start: str = "") -> onnx.ModelProto:
    """`term` computes t#."""
    body = f"{start} {repeated(term, n)} y = Concat<axis=0>({listed('t#', n)})"
    return model(f"float[{shape}] x", f"float[{result}] y", body, weights)


# Chains


@graph
def chain_of_add_and_tanh(n: int) -> onnx.ModelProto:
    return chain(n, "1,256", "a# = Add(x#, c#) x@ = Tanh(a#)", noise("c", n, 256))


@graph
def chain_of_transpose_and_tanh(n: int) -> onnx.ModelProto:
    return chain(n, "4,4", "a# = Transpose(x#) x@ = Tanh(a#)")


@graph
def chain_of_reshapes(n: int) -> onnx.ModelProto:
    link = "a# = Reshape(x#, s) b# = Transpose(a#) x@ = Reshape(b#, t)"
    return chain(n, "4,6", link, {"s": [3, 8], "t": [4, 6]})


@graph
def chain_of_computed_reshapes(n: int) -> onnx.ModelProto:
    link = """s# = Shape(x#) b# = Gather(s#, first) t# = Concat<axis=0>(b#, rest) r# = Reshape(x#, t#)
              m# = Softmax(r#) x@ = Reshape(m#, s#)"""
    return chain(n, "batch,6", link, {"first": [0], "rest": [2, 3]})


@graph
def chain_of_slices(n: int) -> onnx.ModelProto:
    body = repeated("x@ = Slice(x#, one, end)", n)
    return model(f"float[{n + 4}] x0", f"float[4] x{n}", body, {"one": [1], "end": [2**31]})


@graph
def chain_of_casts(n: int) -> onnx.ModelProto:
    return chain(n, "8", "a# = Cast<to=11>(x#) b# = Neg(a#) x@ = Cast<to=1>(b#)")


@graph
def chain_of_constants(n: int) -> onnx.ModelProto:
    body = repeated("a@ = Add(a#, c#)", n) + f" y = Mul(x, a{n})"
    return model("float[8] x", "float[8] y", body, noise("a", 1, 8) | noise("c", n, 8))


@graph
def chain_of_convolutions(n: int) -> onnx.ModelProto:
    link = "a# = Conv(x#, w#) b# = Add(a#, x#) x@ = Sigmoid(b#)"
    return chain(n, "1,4,3,3", link, noise("w", n, 4, 4, 1, 1))


@graph
def chain_with_shared_weights(n: int) -> onnx.ModelProto:
    link = "t# = Transpose(w0) a# = MatMul(x#, t#) b# = Add(a#, c0) x@ = Sigmoid(b#)"
    return chain(n, "1,2,4", link, noise("w", 1, 4, 4) | noise("c", 1, 4))


@graph
def chain_of_quantized_layers(n: int) -> onnx.ModelProto:
    link = """q# = QuantizeLinear(x#, s, z) d# = DequantizeLinear(q#, s, z) v# = DequantizeLinear(w, s)
              x@ = MatMul(d#, v#)"""
    weights = np.roll(np.eye(4, dtype=np.int8), 1, 0) * np.int8(16)
    return chain(n, "2,4", link, {"w": weights, "s": np.float32(1 / 16), "z": np.uint8(128)})


@graph
def chain_after_a_layer(n: int) -> onnx.ModelProto:
    body = "x0 = Conv(x, w0) " + repeated("a# = Add(x#, c#) x@ = Tanh(a#)", n)
    weights = noise("w", 1, 4, 4, 1, 1) | noise("c", n, 4, 1, 1)
    return model("float[1,4,3,3] x", f"float[1,4,3,3] x{n}", body, weights)


@graph
def chain_of_ifs(n: int) -> onnx.ModelProto:
    link = """x@ = If(c) <then_branch = yes () => (float[4] a#) { a# = Sigmoid(x#) },
                          else_branch = no () => (float[4] b#) { b# = Neg(x#) }>"""
    start = "m = ReduceMax<keepdims=0>(x0) c = Greater(m, zero) "
    return model("float[4] x0", f"float[4] x{n}", start + repeated(link, n), {"zero": np.float32(0)})


@graph
def chain_of_known_ifs(n: int) -> onnx.ModelProto:
    link = """x@ = If(c) <then_branch = yes () => (float[4] a#) { a# = Softmax(x#) },
                          else_branch = no () => (float[4] b#) { b# = Neg(x#) }>"""
    return chain(n, "4", link, {"c": True})


@graph
def chain_of_loops(n: int) -> onnx.ModelProto:
    link = """x@ = Loop(two, yes, x#) <body = step (int64 i#, bool c#, float[4] a#)
                  => (bool d#, float[4] b#) { d# = Identity(c#) b# = Sigmoid(a#) }>"""
    return chain(n, "4", link, {"two": 2, "yes": True})


@graph
def chain_of_functions(n: int) -> onnx.ModelProto:
    return chain(n, "8", "a# = own.Layer(x#, c#) x@ = Neg(a#)", noise("c", n, 8))


# Fans


@graph
def fan_of_products(n: int) -> onnx.ModelProto:
    return summed(n, "8", "8", "t# = Mul(v, c#)", noise("c", n, 8), "v = Tanh(x)")


@graph
def fan_of_gathers(n: int) -> onnx.ModelProto:
    return summed(n, f"{n},8", "8", "t# = Gather(x, i#)", numbered("i", range(n)))


@graph
def fan_of_slices(n: int) -> onnx.ModelProto:
    return summed(n, f"{n},8", "1,8", "t# = Slice(x, i#, i@)", numbered("i", ([i] for i in range(n + 1))))


@graph
def fan_of_slices_with_one_start(n: int) -> onnx.ModelProto:
    term = "a# = Slice(x, zero, i#) t# = Gather(a#, last)"
    ends = numbered("i", ([1 + i % 3 if i % 2 else 4 + i] for i in range(n)))
    return summed(n, "4,8", "8", term, ends | {"zero": [0], "last": -1})


@graph
def fan_of_dense_layers(n: int) -> onnx.ModelProto:
    return summed(n, "2,4", "2,4", "t# = MatMul(x, w#)", noise("w", n, 4, 4))


@graph
def fan_of_convolutions(n: int) -> onnx.ModelProto:
    return summed(n, "1,4,3,3", "1,4,3,3", "t# = Conv(x, w#)", noise("w", n, 4, 4, 1, 1))


@graph
def fan_from_a_transpose(n: int) -> onnx.ModelProto:
    body = "t = Transpose(x) " + repeated("a# = Mul(t, c#) y# = Transpose(a#)", n)
    return model("float[3,4] x", listed("float[3,4] y#", n), body, noise("c", n, 4, 3))


@graph
def fan_into_transposes(n: int) -> onnx.ModelProto:
    body = f"t = {FIRST}(x) v = Tanh(t) " + repeated(f"a# = Mul(v, c#) y# = {LAST}(a#)", n)
    return model("float[1,2,3,4] x", listed("float[1,2,3,4] y#", n), body, noise("c", n, 4, 1, 1))


@graph
def fan_of_equal_transposes(n: int) -> onnx.ModelProto:
    return summed(n, "4,4", "4,4", "a# = Transpose(v) t# = Mul(a#, c#)", noise("c", n, 4), "v = Tanh(x)")


@graph
def fan_of_sizes(n: int) -> onnx.ModelProto:
    term = "a# = Mul(x, c#) d# = Shape(a#) r# = Expand(c#, d#) t# = Add(a#, r#)"
    return summed(n, "batch,4", "batch,4", term, noise("c", n, 4))


@graph
def fan_of_slices_with_metadata(n: int) -> onnx.ModelProto:
    result = fan_of_slices(n)
    for node in result.graph.node:
        node.metadata_props.add(key="namespace", value=node.output[0])
    return result


@graph
def fan_of_distinct_sizes(n: int) -> onnx.ModelProto:
    term = """a# = Mul(x, c#) d# = Shape(a#) e# = Add(d#, i#) f# = Cast<to=1>(e#) g# = Cos(f#)
              t# = Add(a#, g#)"""
    return summed(n, "batch,2", "batch,2", term, noise("c", n, 2) | numbered("i", range(n)))


@graph
def fan_of_ifs(n: int) -> onnx.ModelProto:
    term = """t# = If(c) <then_branch = yes () => (float[1,8] a#) { a# = Slice(x, zero, one) },
                          else_branch = no () => (float[1,8] b#) { b# = Slice(x, one, two) }>"""
    weights: Weights = {"zero": [0], "one": [1], "two": [2], "limit": np.float32(0)}
    return summed(n, "2,8", "1,8", term, weights, "m = ReduceMax<keepdims=0>(x) c = Greater(m, limit)")


# Wide calls


@graph
def wide_concat(n: int) -> onnx.ModelProto:
    return joined(n, "1,8", f"{n},8", "a# = Identity(x) b# = Mul(a#, c#) t# = Relu(b#)", noise("c", n, 8))


@graph
def wide_concat_of_transposes(n: int) -> onnx.ModelProto:
    return joined(n, "2,3", f"{3 * n},2", "a# = Mul(x, c#) t# = Transpose(a#)", noise("c", n, 3))


@graph
def wide_concat_of_convolutions(n: int) -> onnx.ModelProto:
    return joined(n, "1,4,3,3", f"{n},4,3,3", "t# = Conv(x, w#)", noise("w", n, 4, 4, 1, 1))


@graph
def wide_concat_of_constants(n: int) -> onnx.ModelProto:
    return model(
        "float[8] x", f"float[{8 * n + 8}] y", f"y = Concat<axis=0>(x, {listed('c#', n)})", noise("c", n, 8)
    )


@graph
def wide_concat_of_functions(n: int) -> onnx.ModelProto:
    return joined(n, "1,8", f"{n},8", "t# = own.Layer(x, c#)", noise("c", n, 8))


@graph
def wide_concat_between_transposes(n: int) -> onnx.ModelProto:
    body = repeated("a# = Mul(x, c#) t# = Transpose(a#) u# = Tanh(t#) y# = Transpose(u#)", n)
    body += f" j = Concat<axis=0>({listed('u#', n)}) z = Transpose(j)"
    return model("float[2,3] x", f"float[2,{3 * n}] z, {listed('float[2,3] y#', n)}", body, noise("c", n, 3))


@graph
def wide_sum(n: int) -> onnx.ModelProto:
    body = repeated("t# = Mul(x, c#)", n) + f" y = Sum({listed('t#', n)})"
    return model("float[8] x", "float[8] y", body, noise("c", n, 8))


@graph
def wide_split_joined_again(n: int) -> onnx.ModelProto:
    return joined(n, f"{n},8", f"{n},8", "", {}, f"{listed('t#', n)} = Split(x)")


@graph
def wide_split_worked_on(n: int) -> onnx.ModelProto:
    term = "a# = Squeeze(p#, first) b# = Tanh(a#) t# = Unsqueeze(b#, first)"
    return joined(n, f"{n},8", f"{n},8", term, {"first": [0]}, f"{listed('p#', n)} = Split(x)")


@graph
def wide_split_of_channels(n: int) -> onnx.ModelProto:
    body = f"t = {FIRST}(x) {listed('p#', n)} = Split<axis=1>(t) " + repeated("y# = Tanh(p#)", n)
    return model(f"float[1,2,2,{n}] x", listed("float[1,1,2,2] y#", n), body)


@graph
def wide_split_without_a_plan(n: int) -> onnx.ModelProto:
    """A size depends on the input's values, so a Session runs it call by call."""
    start = f"z = NonZero(x) f = Cast<to=1>(z) m = ReduceMin(f) {listed('p#', n)} = Split(x)"
    return joined(n, f"{n},8", f"{n},8", "a# = Add(p#, m) t# = Softmax(a#)", {}, start)


@graph
def wide_if(n: int) -> onnx.ModelProto:
    def branch(operator: str) -> str:
        body = repeated(f"{operator}# = {operator}(t#)", n)
        return f"{operator}_all () => ({listed(f'float[4] {operator}#', n)}) {{ {body} }}"

    body = repeated("s# = Sigmoid(c#) a# = Mul(x, s#) b# = Sigmoid(a#) t# = Mul(a#, b#)", n)
    body += f" m = ReduceMax<keepdims=0>(x) c = Greater(m, zero) {listed('y#', n)} = If(c)"
    body += f" <then_branch = {branch('Tanh')}, else_branch = {branch('Neg')}>"
    return model("float[4] x", listed("float[4] y#", n), body, noise("c", n, 4) | {"zero": np.float32(0)})


@graph
def wide_loop(n: int) -> onnx.ModelProto:
    """Each state goes on in the place of the next."""
    step = f"step (int64 i, bool c, {listed('float[4] a#', n)}) => (bool d, {listed('float[4] b#', n)})"
    step += f" {{ d = Identity(c) b0 = Add(a{n - 1}, x) {repeated('b@ = Tanh(a#)', n - 1)} }}"
    body = f"{listed('y#', n)} = Loop(two, yes, {listed('s#', n)}) <body = {step}>"
    return model("float[4] x", listed("float[4] y#", n), body, noise("s", n, 4) | {"two": 2, "yes": True})


# Many of one thing


@graph
def many_outputs(n: int) -> onnx.ModelProto:
    body = repeated("a# = Add(x#, c#) b# = Tanh(a#) x@ = Identity(b#)", n)
    return model("float[8] x0", listed("float[8] x@", n), body, noise("c", n, 8))


@graph
def many_constant_outputs(n: int) -> onnx.ModelProto:
    body = "z = Neg(x) " + repeated("y# = Identity(c#)", n)
    return model("float[8] x", f"float[8] z, {listed('float[8] y#', n)}", body, noise("c", n, 8))


@graph
def many_names_for_one_output(n: int) -> onnx.ModelProto:
    return model("float[8] x", listed("float[8] y#", n), repeated("y# = Tanh(x)", n))


@graph
def many_inputs(n: int) -> onnx.ModelProto:
    body = "s0 = Neg(x0)" + repeated(" s@ = Add(s#, x#)", n)
    return model(listed("float[8] x#", n), f"float[8] s{n}", body)


@graph
def many_named_sizes(n: int) -> onnx.ModelProto:
    return model(listed("float[n#,2] x#", n), "float[all,2] y", f"y = Concat<axis=0>({listed('x#', n)})")


@graph
def many_values_between_gaps(n: int) -> onnx.ModelProto:
    """Each small value that dies leaves a gap between two that live, and no later value fits it."""
    small = repeated("a# = Mul(x, c#) t# = Add(x, c#)", n) + f" y = Concat<axis=0>({listed('a#', n)})"
    large = repeated("b# = Mul(t#, d)", n) + f" z = Concat<axis=0>({listed('b#,t#', n)})"
    weights = noise("c", n, 8) | {"d": np.arange(5, dtype=np.float32).reshape(5, 1)}
    return model("float[1,8] x", f"float[{n},8] y, float[{6 * n},8] z", f"{small} {large}", weights)


@graph
def many_equal_constants(n: int) -> onnx.ModelProto:
    return chain(n, "8", "a# = Add(x#, c#) x@ = Tanh(a#)", numbered("c", np.ones((n, 8), np.float32)))


@graph
def many_nearly_equal_constants(n: int) -> onnx.ModelProto:
    """They differ in one element, far from either end."""
    values = np.zeros((n, 1100), np.float32)
    values[:, 400] = np.arange(n) / n
    return chain(n, "1100", "a# = Add(x#, c#) x@ = Tanh(a#)", numbered("c", values))
