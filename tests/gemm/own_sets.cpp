#include <doctest/doctest.h>

#include <gemm/weights.hpp>
#include <support/errors.hpp>

using namespace graft;
using gemm::Index;

namespace {

Index lanes_now = 8;
int products_under_way = 0;

/// Plain loops over any layout, as its documentation describes it.
template <class T, gemm::Layout Wanted>
struct LoopKernel {
  using Element = T;
  static constexpr gemm::Layout layout = Wanted;
  static constexpr std::array tiles{gemm::Registers{Wanted.stacks_rows ? 1 : 3, 2}};
  static Index lanes() { return Wanted.lanes == gemm::at_run_time ? lanes_now : Wanted.lanes; }
  static void set_up() { ++products_under_way; }
  static void release() { --products_under_way; }

  template <int Rows, int Vectors>
  static void multiply(const gemm::Block<T>& block) {
    multiply(block, Vectors);
  }

  static void multiply(const gemm::Block<T>& block, Index vectors) {
    if (products_under_way != 1) throw Error("the kernel was not set up");
    const Index width = lanes(), stack = Wanted.stacks_rows ? width : 1, group = Wanted.group;
    for (Index row = 0; row < block.rows; ++row) {
      const T* a = block.a + (row - row % stack) * block.a_row_stride + row % stack * group;
      for (Index column = 0; column < vectors * width; ++column) {
        const auto* b = block.b + column / width * block.b_vector_stride + column % width * group;
        auto& place = block.sums[row * block.sums_row_stride + column];
        if (!block.adds) place = 0;
        for (Index step = 0; step < block.groups * group; ++step)
          place += a[step / group * stack * group + step % group] *
                   b[step / group * block.b_group_stride + step % group];
      }
    }
  }
};

struct Loops {
  static constexpr std::string_view name = "loops";
  static bool is_available() { return true; }
  using Base = gemm::isa::Portable;
  using Kernels = TypeList<LoopKernel<float, gemm::Layout{.lanes = gemm::at_run_time}>,
                           LoopKernel<Half, gemm::Layout{.lanes = 4, .group = 2, .stacks_rows = true}>,
                           LoopKernel<std::uint8_t, gemm::Layout{.lanes = 8, .group = 8}>>;
};

struct Absent {
  static constexpr std::string_view name = "absent";
  static bool is_available() { return false; }
  using Base = Loops;
  using Kernels = Loops::Kernels;
};

const gemm::Options with_loops{.kernels = gemm::kernels_of<TypeList<Loops, Absent>>()};

}  // namespace

TEST_CASE_TEMPLATE("every variant of one's own kernel gets edges, layouts and epilogues from the library", T,
                   float, Half, std::int8_t) {
  CHECK(gemm::Engine<T>(with_loops).device() == "loops");
  CHECK(test::check_every_variant<T>(with_loops) == "");
  CHECK(products_under_way == 0);
}

TEST_CASE("every variant of small weights runs on one's own kernel") {
  CHECK(test::check_every_weight_format(gemm::Engine<float>(with_loops)) == "");
}

TEST_CASE("a tile's size may be known only at run time") {
  for (const Index lanes : {4, 16, 8}) {
    lanes_now = lanes;
    CHECK(gemm::Engine<float>(with_loops).tiles() == std::vector<gemm::Tile>{{3, 2 * lanes}});
  }
  lanes_now = 5;
  CHECK(test::error_of([] { gemm::Engine<float>{with_loops}; }) ==
        "a kernel of loops has 5 lanes, and not 4, 8 or 16");
  lanes_now = 8;
}

TEST_CASE("one's own set gives way for another type, and to a forced set") {
  CHECK(to_string(gemm::Engine<float>(with_loops).choose({9, 9, 9})) == "loops reshaped-only-rhs 3x16");
  CHECK(gemm::Engine<BFloat16>(with_loops).device() == gemm::Engine<BFloat16>().device());
  const gemm::Engine<float> portable(
      {.instruction_set = gemm::InstructionSet::portable, .kernels = with_loops.kernels});
  CHECK(portable.device() == "portable");
  const float one = 1;
  const gemm::Matrix b{&one, 1, 1};
  CHECK(test::error_of([&] { portable.choose(b, gemm::Engine<float>(with_loops).pack_b(b)); }) ==
        "B was packed for loops but this engine uses portable");
}
