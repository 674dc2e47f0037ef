// The queue, the program cache, transfers and errors.

#include <gemm/opencl/samples.hpp>
#include <support/errors.hpp>
#include <thread>

using namespace graft;
using namespace graft::test;

namespace {

const opencl::Options packing_both{.config = reshaped(4, 4, 4, 2, 2, 1, 1, 0, 0)};

opencl::Matrix<float> filled(const opencl::Device& on, Index rows, Index columns, float value) {
  const std::vector<float> values(rows * columns, value);
  return opencl::upload(on, gemm::Matrix{values.data(), rows, columns});
}

bool is_all(const opencl::Device& on, const opencl::Matrix<float>& matrix, float value) {
  std::vector<float> values(matrix.rows * matrix.columns);
  opencl::download(on, matrix, gemm::Matrix{values.data(), matrix.rows, matrix.columns});
  return values == std::vector<float>(values.size(), value);
}

}  // namespace

TEST_CASE("products run in order on the caller's out-of-order queue") {
  const cl::Device handle = opencl::devices().front();
  const auto properties =
      handle.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  const cl::Context context(handle);
  const cl::CommandQueue queue(context, handle, properties);
  const opencl::Engine<float> engine(opencl::Device(queue), packing_both);

  constexpr Index size = 64;
  const std::vector<float> ones(size * size, 1);
  const std::size_t bytes = ones.size() * sizeof(float);
  const auto square = [&] { return opencl::Matrix<float>{{context, CL_MEM_READ_WRITE, bytes}, size, size}; };
  const auto a = square(), b = square(), c = square();
  queue.enqueueWriteBuffer(a.buffer, CL_FALSE, 0, bytes, ones.data());
  engine.multiply(a, a, b);
  engine.multiply(b, a, c);
  engine.multiply(c, b, a);
  std::vector<float> result(ones.size());
  queue.enqueueReadBuffer(a.buffer, CL_TRUE, 0, bytes, result.data());
  CHECK(result == std::vector<float>(ones.size(), 64.0F * 64 * 64 * 64));
}

TEST_CASE("engines on one device share programs, whatever the sizes") {
  const opencl::Device fresh;
  const auto multiply = [&](Index m, Index n, Index k) {
    opencl::Engine<float>(fresh, packing_both)
        .multiply(filled(fresh, m, k, 1), filled(fresh, k, n, 1), filled(fresh, m, n, 0));
    fresh.finish();
    return fresh.program_count();
  };
  CHECK(fresh.program_count() == 0);
  CHECK(multiply(16, 16, 16) == 2);
  CHECK(multiply(3, 41, 7) == 2);
}

TEST_CASE("threads share an engine and its scratch memory") {
  const opencl::Engine<float> engine(device(), packing_both);
  std::array<bool, 4> is_right{};
  const auto work = [&](int index) {
    const auto value = static_cast<float>(index + 1);
    const Index size = 20 + 9 * index;
    const auto a = filled(device(), size, size, value), c = filled(device(), size, size, 0);
    for (int round = 0; round < 20; ++round) engine.multiply(a, a, c, {.beta = 1});
    is_right.at(index) = is_all(device(), c, 20 * value * value * static_cast<float>(size));
  };
  {
    const std::jthread threads[] = {std::jthread(work, 0), std::jthread(work, 1), std::jthread(work, 2),
                                    std::jthread(work, 3)};
  }
  CHECK(is_right == std::array{true, true, true, true});
}

TEST_CASE("a packed B needs nothing of its source") {
  const opencl::Engine<float> engine(device(), packing_both);
  const auto a = filled(device(), 9, 9, 1), b = filled(device(), 9, 9, 2), c = filled(device(), 9, 9, 0);
  const opencl::PackedB<float> packed = engine.pack_b(b, 100);
  engine.multiply(a, a, b);
  engine.multiply(a, packed, c);
  CHECK(is_all(device(), c, 18));
}

TEST_CASE("transfers follow both sides' strides") {
  for (int round = 0; round < 12; ++round) {
    Sample<float> source(1 + roll(3), 1 + roll(3), 1 + roll(2), random_layout());
    const gemm::Matrix<float> host = source.on_host();
    opencl::download(device(), opencl::upload(device(), host), host);
    CHECK(source.difference().empty());
    host(0, 0) = 99;
    opencl::download(device(), source.on_device(), host);
    CHECK(source.difference().empty());
  }
}

TEST_CASE("an operand may reach beyond 32 bits") {
  constexpr Index far = (Index{1} << 31) + 5;
  if (opencl::detail::queue_of(device()).capabilities().largest_buffer < far + 2) {
    MESSAGE("skipped: the device has no buffer that large");
    return;
  }
  const opencl::Matrix<std::uint8_t> a{opencl::allocate<std::uint8_t>(device(), 3, far / 3 + 1).buffer, 2, 1,
                                       far};
  for (const std::uint8_t row : {0, 1}) {
    const std::uint8_t value = 3 + row;
    device().queue().enqueueWriteBuffer(a.buffer, CL_TRUE, row * far, 1, &value);
  }
  const auto c = opencl::allocate<std::int32_t>(device(), 2, 2);
  opencl::Engine<std::uint8_t>(device()).multiply_to_sums(a, a.transposed(), c);
  std::array<std::int32_t, 4> sums{};
  opencl::download(device(), c, gemm::Matrix{sums.data(), 2, 2});
  CHECK(sums == std::array{9, 12, 12, 16});
}

TEST_CASE("a failed build is an error with the compiler's log") {
  const opencl::Device broken(device().queue(), "-Dget_global_id=no_such_function()+");
  const auto a = filled(broken, 4, 4, 1);
  try {
    opencl::Engine<float>(broken).multiply(a, a, filled(broken, 4, 4, 0));
    FAIL("it built");
  } catch (const opencl::BuildError& error) {
    const std::string message = error.what();
    CHECK(message == has("cannot build the multiply kernel for '"));
    CHECK(message == has("error"));
    CHECK(message.find('\n') == std::string::npos);
    CHECK(error.log() == has("error"));
  }
  CHECK(broken.program_count() == 0);
}

TEST_CASE("operands that do not fit are refused before anything is enqueued") {
  const opencl::Engine<float> engine(device());
  const auto square = filled(device(), 4, 4, 1), c = filled(device(), 4, 4, 7);
  const cl::Buffer& buffer = square.buffer;
  const auto with_a = [&](const opencl::Matrix<float>& a) {
    return error_of([&] { engine.multiply(a, square, c); });
  };
  CHECK(with_a({buffer, 4, 3}) == "cannot multiply A, which is 4x3, by B, which is 4x4");
  CHECK(with_a({buffer, 2, 4}) == "C is 4x4 but A times B is 2x4");
  CHECK(with_a({buffer, -4, 4}) == has("A has a negative size"));
  CHECK(with_a({{}, 4, 4}) == "A has elements but its buffer is null");
  CHECK(with_a({buffer, 4, 4, 5}) == "A spans elements 0 to 18 of a buffer that holds 16");
  CHECK(with_a({buffer, 4, 4, -4}) == "A spans elements -12 to 3 of a buffer that holds 16");
  CHECK(with_a({.buffer = buffer, .rows = 4, .columns = 4, .offset = 1}) == has("A spans elements 1 to 16"));
  CHECK(with_a({buffer, 4, 4, Index{1} << 62}) == has("which no memory can hold"));
  CHECK(with_a({buffer, Index{1} << 31, 4, 0}) == has("A has a size above"));
  CHECK(with_a(filled(opencl::Device(), 4, 4, 1)) == "A is in another OpenCL context than the queue");
  CHECK(error_of([&] { engine.multiply(square, square, {c.buffer, 4, 4, 0}); }) == has("overlap"));
  CHECK(error_of([&] { engine.multiply(square, square, c, {.column_bias = {buffer, 3}}); }) ==
        "the column bias has 3 values but C has 4 columns");
  CHECK(error_of([&] { engine.multiply(square, square, c, {.row_bias = {buffer, 4, 13}}); }) ==
        "the row bias spans elements 13 to 16 of a buffer that holds 16");
  CHECK(is_all(device(), c, 7));
}

TEST_CASE("other misuse is an error too") {
  CHECK(error_of([] { return opencl::Device(cl::CommandQueue()); }) == "the OpenCL queue is null");
  CHECK(error_of([] { return opencl::Device(cl::Device()); }) == "the OpenCL device is null");
  CHECK(error_of([] { opencl::allocate<float>(device(), 1 << 30, 1 << 20); }) ==
        has("cannot allocate a buffer: "));
  CHECK(error_of([] { opencl::allocate<float>(device(), 1 << 30, 1 << 30, 1 << 30); }) == has("overflows"));
  CHECK(error_of([] { opencl::Engine<float>(device()).choose({-1, 1, 1}); }) ==
        has("sizes must be from 0 to "));
  CHECK(error_of([] { opencl::download(device(), filled(device(), 2, 2, 0), gemm::Matrix<float>{}); }) ==
        "cannot download 1 of 2x2 into 1 of 0x0");
}

TEST_CASE("without a driver, there is no device" * doctest::skip()) {
  CHECK(opencl::devices().empty());
  CHECK(error_of([] { return opencl::Device(); }) == has("there is no OpenCL device: install"));
}
