// The packed layouts are Arm Compute Library's.

#include <gemm/opencl/samples.hpp>
#include <numeric>

using namespace graft;
using namespace graft::test;

namespace {

/// `source` is A, or a transposed B.
template <class T>
std::vector<T> packed_values(const opencl::Matrix<T>& source, const opencl::detail::Blocking& blocking) {
  opencl::detail::Queue& queue = opencl::detail::queue_of(device());
  const auto lock = queue.lock();
  const auto input = opencl::detail::pack(queue, {opencl::detail::view_of(source), sizeof(T), blocking});
  const Index size = static_cast<Index>(input.memory.template getInfo<CL_MEM_SIZE>() / sizeof(T));
  std::vector<T> values(size);
  opencl::download(device(), {cl::Buffer(input.memory(), true), 1, size},
                   gemm::Matrix{values.data(), 1, size});
  return values;
}

/// The layout's definition, element by element.
std::vector<float> by_definition(const gemm::Matrix<float>& source,
                                 const opencl::detail::Blocking& blocking) {
  const auto [tile, depth, along_depth, group, interleaved] = blocking;
  const Index row_length = (source.columns + depth - 1) / depth * depth * tile * group;
  const Index rows = ((source.rows + tile - 1) / tile + group - 1) / group;
  const Index width = along_depth ? depth : tile;
  std::vector<float> values(source.batch * rows * row_length);
  for (Index item = 0; item < source.batch; ++item) {
    for (Index x = 0; x < source.rows; ++x) {
      for (Index p = 0; p < source.columns; ++p) {
        const Index slot = x / tile % group;
        const Index line = along_depth ? x % tile : p % depth, lane = along_depth ? p % depth : x % tile;
        const Index inner =
            interleaved ? (line * group + slot) * width + lane : slot * tile * depth + line * width + lane;
        values[(item * rows + x / tile / group) * row_length + p / depth * tile * depth * group + inner] =
            source(x, p, item);
      }
    }
  }
  return values;
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE("eight elements pack into the known orders") {
  using Order = std::vector<float>;
  Order numbers(8);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const auto a = opencl::upload(device(), gemm::Matrix{numbers.data(), 4, 2});
  const auto b = opencl::upload(device(), gemm::Matrix{numbers.data(), 2, 4});
  const auto packed_a = [&](int interleave, int transpose) {
    return packed_values(
        a, opencl::detail::blocking_of_a(reshaped(2, 2, 2, 2, 2, interleave, 0, 1 - transpose, 0)));
  };
  const auto packed_b = [&](int interleave, int transpose) {
    return packed_values(b.transposed(),
                         opencl::detail::blocking_of_b(only_rhs(2, 2, 2, 2, interleave, transpose, 0)));
  };
  CHECK(packed_a(0, 0) == Order{0, 1, 2, 3, 4, 5, 6, 7});
  CHECK(packed_a(0, 1) == Order{0, 2, 1, 3, 4, 6, 5, 7});
  CHECK(packed_a(1, 0) == Order{0, 1, 4, 5, 2, 3, 6, 7});
  CHECK(packed_a(1, 1) == Order{0, 2, 4, 6, 1, 3, 5, 7});
  CHECK(packed_b(0, 0) == Order{0, 1, 4, 5, 2, 3, 6, 7});
  CHECK(packed_b(0, 1) == Order{0, 4, 1, 5, 2, 6, 3, 7});
  CHECK(packed_b(1, 0) == Order{0, 1, 2, 3, 4, 5, 6, 7});
  CHECK(packed_b(1, 1) == Order{0, 4, 2, 6, 1, 5, 3, 7});
}

TEST_CASE("ragged batches pack by the layout's definition, with zeros beyond them") {
  for (int round = 0; round < 24; ++round) {
    const bool along_depth = round % 2 == 0;
    const Index lines = 1 + roll(8);
    const opencl::detail::Blocking blocking{along_depth ? lines : 4, along_depth ? 4 : lines, along_depth,
                                            1 + roll(3), round % 4 < 2};
    Sample<float> source(1 + roll(20), round < 2 ? 1100 : 1 + roll(50), 1 + roll(2), random_layout());
    CAPTURE(round);
    CHECK(packed_values(source.on_device(), blocking) == by_definition(source.on_host(), blocking));
  }
}

TEST_SUITE_END();
