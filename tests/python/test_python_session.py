"""Running models: whose memory the arrays are, threads, and state."""

import copy
import gc
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

import graft
import judge
import ml_dtypes
import numpy as np
import onnx
import pytest
from samples import RUNNING_SUM, layers, proto, reals, saved

ONES = np.ones(2, np.float32)


@pytest.mark.parametrize(
    "options", [{}, {"threads": 2}, {"isa": "portable"}, {"winograd": False}, {"device": "opencl"}]
)
def test_results_and_profile(options, tmp_path):
    if "device" in options and len(graft.devices()) == 1:
        pytest.skip("needs an OpenCL driver")
    path, x = saved(layers(), tmp_path), reals(3, 3, 8, 8)
    session = graft.Session(path, **options)
    for inputs in [{"x": x}, [x], (x,), MappingProxyType({"x": x})]:
        outputs = session.run(inputs)
        assert type(outputs) is list
        judge.assert_close(outputs, judge.reference(path, {"x": x}), 1e-5)
    [layer] = [layer for layer in session.profile([x]) if layer.operation.startswith("Conv")]
    assert layer.flops == 2 * 3 * 4 * 64 * 27
    assert layer.kernel.startswith(options.get("device", options.get("isa", "")))
    described = [(value.name, value.dtype, value.shape) for value in session.inputs + session.outputs]
    assert described == [("x", "float32", ["n", 3, 8, 8]), ("y", "float32", ["n", 10])]


def test_devices_are_the_commands():
    listed = judge.graft_json("devices")["devices"]
    assert [(each.id, each.name) for each in graft.devices()] == [(e["device"], e["name"]) for e in listed]


def test_arrays_are_not_copied():
    session = graft.Session(proto("g (float[n] x) => (float[n] y) { y = Neg(x) }"))
    x = np.ones(1 << 20, np.float32)
    x.flags.writeable = False
    tracemalloc.start()
    [y] = session.run([x])
    _, peak = tracemalloc.get_traced_memory()
    session.run([x[::-1]])
    _, peak_with_copy = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000 and peak_with_copy >= x.nbytes
    assert not y.flags.owndata and y.flags.writeable and (y == -1).all()


@pytest.mark.parametrize("size", [4, 1 << 16])
@pytest.mark.parametrize("tail", ["", "picked = NonZero(x)"], ids=["planned", "sized by values"])
def test_outputs_are_the_callers_own(size, tail):
    outputs = "float[n] same, float[n] a, float[n] b, float[m] weight" + ", int64[1,k] picked" * bool(tail)
    graph = f"""g (float[n] x) => ({outputs}) {{
        same = Identity(x) a = Neg(x) b = Identity(a) weight = Identity(w) {tail} }}"""
    session, x = graft.Session(proto(graph, w=reals(size))), reals(size)
    references = sys.getrefcount(x)
    for index, output in enumerate(first := session.run([x])):
        output[...] = index
    second = session.run([x])
    assert sys.getrefcount(x) == references and (x == reals(size)).all()
    x[...] = 7
    session.run([x])
    del session
    gc.collect()
    assert all((output == index).all() for index, output in enumerate(first))
    np.testing.assert_array_equal(second[:4], [reals(size), -reals(size), -reals(size), reals(size)])


def test_any_layout_of_an_array_is_read_rightly():
    session, x = graft.Session(proto("g (float[a,b] x) => (float[a,b] y) { y = Neg(x) }")), reals(4, 6)
    misaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(4, 6)
    for given in [x.T, x[::2, ::-1], x.astype(">f4"), misaligned, np.broadcast_to(x[0], (3, 6)), x[:0]]:
        np.testing.assert_array_equal(session.run([given])[0], -given.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    "dtype", [*map(np.dtype, "?bBhHiIlLqQefd"), np.dtype(ml_dtypes.bfloat16)], ids=lambda dtype: dtype.char
)
def test_each_dtype_crosses(dtype):
    name = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(dtype)).lower()
    graph = f"g ({name}[2,3] x, {name} s) => ({name}[3,2] y, {name} t) {{ y = Transpose(x) t = Identity(s) }}"
    session, x = graft.Session(proto(graph)), np.arange(6).reshape(2, 3).astype(dtype)
    y, t = session.run({"s": x[0, 1], "x": x})
    assert (y.dtype, t.dtype, t.shape, session.inputs[0].dtype) == (dtype, dtype, (), dtype)
    assert (y.tolist(), t) == (x.T.tolist(), 1)


def test_an_input_with_a_default_may_be_left_out():
    session = graft.Session(proto("g (float[2] b, float[2] x) => (float[2] y) { y = Add(x, b) }", b=ONES))
    assert [value.has_default for value in session.inputs] == [True, False]
    runs = [{"x": ONES}, [None, ONES], {"x": ONES, "b": -ONES}]
    assert [session.run(inputs)[0][0] for inputs in runs] == [2, 2, 0]


@pytest.mark.parametrize(
    ("inputs", "kind", "words"),
    [
        ({"z": ONES}, graft.Error, "no input 'z'; the inputs are: x"),
        ({}, graft.Error, "'x'"),
        ([ONES, ONES], graft.Error, "too many"),
        ([np.ones(2)], graft.Error, "'x'.*f64"),
        ([np.ones(3, np.float32)], graft.Error, r"'x'.*\[3\]"),
        ([np.array(["a", "b"])], graft.Error, "'x'.*<U1"),
        ([object()], graft.Error, "'x'.*object"),
        ({0: ONES}, TypeError, "must be a str"),
        (ONES, TypeError, "incompatible"),
    ],
)
def test_wrong_inputs(inputs, kind, words):
    with pytest.raises(kind, match=words):
        graft.Session(proto("g (float[2] x) => (float[2] y) { y = Neg(x) }")).run(inputs)


@pytest.mark.parametrize(
    "options", [{"threads": 0}, {"device": "cuda"}, {"isa": "sse9"}, {"precision": "f8"}]
)
def test_wrong_options(options):
    with pytest.raises(graft.UsageError, match=str(*options.values())):
        graft.Session(layers(), **options)


def test_state():
    session = graft.Session(proto(RUNNING_SUM))
    state = session.state({"present_sum": "past_sum"})
    assert state["past_sum"] is None
    start = 10 * ONES
    y, carried = session.run({"x": ONES, "past_sum": start}, state)
    start[...] = 0
    beams = [state.copy(), copy.copy(state), copy.deepcopy(state)]
    assert (y[0], carried, session.run([ONES], state)[0][0]) == (-11, None, -12)
    assert [session.run([-ONES], beam)[0][0] for beam in beams] == [-10] * 3
    with pytest.raises(graft.Error, match="another Session"):
        graft.Session(proto(RUNNING_SUM)).run([ONES], state)
    del session
    assert state["past_sum"].tolist() == [12, 12]
    state.reset()
    assert state["past_sum"] is None


def test_threads_may_share_a_session_and_a_state():
    session = graft.Session(proto(RUNNING_SUM))
    state = session.state({"present_sum": "past_sum"})
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda _: -session.run([ONES], state)[0][0], range(2000))
        alone = pool.map(lambda step: -session.run([ONES, step * ONES])[0][0], range(2000))
    assert sorted(sums) == list(alone) == list(range(1, 2001))


def test_a_run_releases_the_gil():
    """Python is told never to take turns, so the other thread can count only during a run."""
    session = graft.Session(proto("g (float[n,n] x) => (float[n,n] y) { y = MatMul(x, x) }"))
    x, go, counted = reals(300, 300), threading.Event(), []
    session.run([x])
    thread = threading.Thread(target=lambda: (go.wait(), counted.append(1)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        has_counted = any(session.run([x]) and counted for _ in range(20_000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()
    assert has_counted


def in_new_process(code, folder):
    saved(layers(), folder)
    start = "import graft, numpy, os, threading; feed = [numpy.ones((1, 3, 8, 8), 'f')]\n"
    return subprocess.run(
        [sys.executable, "-c", start + code], cwd=folder, capture_output=True, text=True, timeout=120
    )


def test_a_daemon_thread_may_be_running_at_exit(tmp_path):
    code = """session, started = graft.Session('model.onnx'), threading.Event()
def work():
    while session.run(feed):
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()"""
    result = in_new_process(code, tmp_path)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_fork_runs_on_the_cpu_and_refuses_opencl(tmp_path):
    if len(graft.devices()) == 1:
        pytest.skip("needs an OpenCL driver")
    code = """session = graft.Session('model.onnx', threads=2)
graft.devices()
if os.fork() == 0:
    print(session.run(feed)[0].shape, flush=True)
    try:
        graft.Session('model.onnx', device='opencl')
    except graft.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()"""
    assert in_new_process(code, tmp_path).stdout.startswith(
        "(1, 10)\ncannot use opencl: this process is a fork"
    )
