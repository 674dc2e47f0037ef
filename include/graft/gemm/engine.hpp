#pragma once

#include <graft/gemm/choice.hpp>
#include <graft/gemm/detail/catalogue.hpp>
#include <graft/gemm/detail/checks.hpp>
#include <graft/gemm/detail/driver.hpp>
#include <graft/gemm/detail/operand.hpp>
#include <graft/gemm/detail/pack_ahead.hpp>
#include <graft/gemm/detail/partition.hpp>
#include <graft/gemm/detail/selector.hpp>
#include <graft/gemm/detail/team.hpp>
#include <graft/gemm/epilogue.hpp>
#include <graft/gemm/packed.hpp>
#include <graft/gemm/threads.hpp>
#include <graft/mlgo/compile.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace graft::gemm {

/// How an Engine works. It gains only trailing fields with defaults.
struct Options {
  /// By default, the best that the processor supports. One that has no kernels for the element type stands
  /// for the set that it extends.
  std::optional<InstructionSet> instruction_set{};
  /// A table loaded at run time. It picks among the compiled tiles, and is passed over where it cannot.
  std::optional<mlgo::Table> table{};
  Threads threads{};
  /// Lets the default for f16 be `neon_fp16`, which is faster but sums runs of up to 128 steps in f16: a run
  /// that passes 65504 becomes infinite. Forcing that set asks for the same.
  bool sum_in_f16 = false;
};

namespace detail {

inline bool may_be_default(InstructionSet set, const Options& options) {
  return is_supported(set) && (set != InstructionSet::neon_fp16 || options.sum_in_f16);
}

}  // namespace detail

/// Multiplies matrices of T, which is float, Half, std::uint8_t or std::int8_t. It picks its instruction set
/// and finds its trees once, when it is made, and is immutable after that, so several threads may use one at
/// once. Misuse throws an Error.
template <class T>
class Engine {
  using Stored = detail::KernelType<T>;

 public:
  /// Parameters that take a Matrix or a Packed. They refer to their argument, so do not keep one.
  using A = detail::Operand<T, Side::a>;
  using B = detail::Operand<T, Side::b>;

  /// Uses the built-in tables and their kernels.
  explicit Engine(Options options = {})
      : Engine(detail::builtin_catalogue<Stored>(), std::move(options), {}) {}

  /// Instantiates only the tiles that `table` names, and uses the best instruction set that it has tiles for.
  template <FixedString Source, mlgo::Mode Mode>
  explicit Engine(mlgo::CompiledTable<Source, Mode> table, Options options = {})
      : Engine(catalogue_for<decltype(table)>(), std::move(options), table.view()) {}

  /// The one whose kernels it runs.
  InstructionSet instruction_set() const { return selector_.set().instruction_set; }

  /// The compiled tiles, which a loaded table may name in any family.
  std::vector<Tile> tiles() const {
    std::vector<Tile> list;
    for (const detail::Kernel<Stored>& kernel : selector_.set().kernels) list.push_back(kernel.tile);
    return list;
  }

  /// The kernel that dense row-major matrices of these sizes get.
  Choice choose(const Sizes& sizes) const { return selector_.select(sizes, {}).choice; }

  /// The kernel that `multiply` uses for these operands. No element is read, so data may be null.
  Choice choose(const A& a, const B& b) const {
    const Sizes sizes = detail::sizes_of_product(a.matrix_, b.matrix_);
    if (is_better_transposed(a, b)) return choose(b.matrix_.transposed(), a.matrix_.transposed());
    return select(a, b, sizes).choice;
  }

  /// Packs a constant A, such as a convolution's weights. It serves any B.
  template <detail::OperandOf<T> U>
  PackedA<U> pack_a(const Matrix<const Unaligned<U>>& a) const {
    return pack<Side::a>(a);
  }
  template <detail::OperandOf<T> U>
  auto pack_a(const Matrix<U>& a) const {
    return pack_a(detail::as_unaligned<std::remove_const_t<U>>(a));
  }

  /// Packs a constant B, such as a dense layer's weights.
  template <detail::OperandOf<T> U>
  PackedB<U> pack_b(const Matrix<const Unaligned<U>>& b) const {
    return pack<Side::b>(b);
  }
  template <detail::OperandOf<T> U>
  auto pack_b(const Matrix<U>& b) const {
    return pack_b(detail::as_unaligned<std::remove_const_t<U>>(b));
  }

  /// C = A * B, then the epilogue. C must not overlap an input. Returns the kernel that it used.
  Choice multiply(const A& a, const B& b, const Matrix<T>& c, const EpilogueOf<T>& epilogue = {}) const {
    const Sizes sizes = check(a, b, c, epilogue);
    if constexpr (Quantized<T>) {
      detail::check_requantization(epilogue, sizes, std::is_signed_v<T>);
      return run(a, b, sizes, {detail::reinterpret<Stored>(c), {}, epilogue, std::is_signed_v<T>});
    } else {
      if (!is_better_transposed(a, b)) return run(a, b, sizes, {c, epilogue});
      Epilogue<T> transposed = epilogue;
      std::swap(transposed.column_bias, transposed.row_bias);
      return multiply(b.matrix_.transposed(), a.matrix_.transposed(), c.transposed(), transposed);
    }
  }

  /// For bytes: C is the 32-bit sums, with the zero points of A and B and the biases applied.
  Choice multiply_to_sums(const A& a, const B& b, const Matrix<std::int32_t>& c,
                          const Requantization& epilogue = {}) const
    requires Quantized<T>
  {
    return run(a, b, check(a, b, c, epilogue), {{}, detail::reinterpret<std::uint32_t>(c), epilogue});
  }

 private:
  Engine(const detail::Catalogue<Stored>& catalogue, Options options, std::optional<mlgo::TableView> compiled)
      : options_(std::move(options)),
        selector_(find_set(catalogue, options_),
                  options_.table ? std::optional<mlgo::TableView>(*options_.table) : compiled) {
    options_.threads = detail::started(std::move(options_.threads));
  }

  template <class Table>
  static const detail::Catalogue<Stored>& catalogue_for() {
    if constexpr (detail::names_any_tile<Stored, Table>(detail::EachSet())) {
      return detail::catalogue_of<Stored, Table>();
    } else {
      return detail::builtin_catalogue<Stored>();
    }
  }

  static const detail::KernelSet<Stored>& find_set(const detail::Catalogue<Stored>& catalogue,
                                                   const Options& options) {
    if (const std::optional<InstructionSet> forced = options.instruction_set) {
      const detail::KernelSet<Stored>* set = &catalogue.at(static_cast<std::size_t>(*forced));
      detail::require(*forced);
      while (!set->serves_type)
        set = &catalogue[static_cast<std::size_t>(detail::base_of(set->instruction_set))];
      if (set->kernels.empty()) detail::fail("the compiled table names no tile for ", set->instruction_set);
      return *set;
    }
    auto set = catalogue.rbegin();
    // The portable set stops this.
    while (set->kernels.empty() || !detail::may_be_default(set->instruction_set, options)) ++set;
    return *set;
  }

  const detail::Routines<Stored>& routines() const { return *selector_.set().kernels.front().routines; }

  static const char* name_of(Side side) { return side == Side::a ? "A" : "B"; }

  template <class Element>
  static Sizes check(const A& a, const B& b, const Matrix<Element>& c, const EpilogueOf<T>& epilogue) {
    const Sizes sizes = detail::sizes_of_product(a.matrix_, b.matrix_);
    detail::check_result(c, sizes);
    detail::check_bias("column", epilogue.column_bias, sizes.n, sizes.batch);
    detail::check_bias("row", epilogue.row_bias, sizes.m, sizes.batch);
    if constexpr (Quantized<T>) {
      detail::check_zero_point("A", epilogue.a_zero_point, a.is_signed_);
      detail::check_zero_point("B", epilogue.b_zero_point, b.is_signed_);
    }
    return sizes;
  }

  /// A row or two times a transposed B is dot products, which kernels do for the last columns of C.
  static bool is_better_transposed(const A& a, const B& b) {
    constexpr Index few = 2, long_enough = 32;
    return std::is_same_v<T, float> && a.matrix_.rows <= few && b.matrix_.column_stride != 1 &&
           b.matrix_.row_stride == 1 && b.matrix_.columns > few && b.matrix_.rows >= long_enough &&
           !a.panels_.data;
  }

  /// Whether a kernel cannot read the operand in place.
  template <Side Which>
  bool is_or_must_be_packed(const detail::Operand<T, Which>& operand) const {
    if (!operand.panels_.data) return !detail::has_contiguous_rows(operand.matrix_);
    if (operand.packed_for_ != instruction_set())
      detail::fail(name_of(Which), " was packed for ", operand.packed_for_, " but this engine uses ",
                   instruction_set());
    return true;
  }

  detail::Selection<Stored> select(const A& a, const B& b, const Sizes& sizes) const {
    return selector_.select(sizes, {.packs_b = is_or_must_be_packed(b), .packs_a = is_or_must_be_packed(a)});
  }

  template <Side Which>
  detail::Input<Stored> input_of(const detail::Operand<T, Which>& operand) const {
    detail::Input<Stored> input{
        detail::as_unaligned(operand.matrix_),
        operand.panels_,
        {detail::flip_for<Stored>(routines().format, Which == Side::a, operand.is_signed_)},
        operand.is_signed_};
    if (!input.is_packed()) detail::check_data(name_of(Which), input.matrix);
    if (input.matrix.batch == 1) input.matrix.batch_stride = input.panels.item_size = 0;
    return input;
  }

  template <Side Which, class U>
  Packed<U, Which> pack(const Matrix<const Unaligned<U>>& source) const {
    detail::check_sizes(name_of(Which), source);
    detail::check_data(name_of(Which), source);
    Packed<U, Which> packed;
    detail::Buffer memory;
    packed.shape_ = {.rows = source.rows, .columns = source.columns, .batch = source.batch};
    packed.panels_ = detail::pack_ahead(routines(), detail::reinterpret<const Unaligned<Stored>>(source),
                                        Which == Side::a, std::is_signed_v<U>, memory);
    packed.memory_ = std::move(memory);
    packed.instruction_set_ = instruction_set();
    return packed;
  }

  Choice run(const A& a, const B& b, const Sizes& sizes, const detail::Result<Stored>& result) const {
    const auto [choice, kernel] = select(a, b, sizes);
    if (sizes.m == 0 || sizes.n == 0 || sizes.batch == 0) return choice;
    detail::Product<Stored> product{sizes, input_of(a), input_of(b), result, choice.family, *kernel};
    if constexpr (Quantized<T>) detail::subtract_zero_point_early(product);
    run(product);
    return choice;
  }

  void run(const detail::Product<Stored>& product) const {
    const Sizes& sizes = product.sizes;
    if (const Threads& threads = options_.threads; threads.count > 1) {
      const auto parts = detail::Partition::among(threads, sizes, product.kernel.tile);
      const auto task = [&](Index index) { detail::multiply_part(product, parts[index]); };
      if (parts.size() > 1) return threads.parallel_for(parts.size(), Task(&task));
    }
    detail::multiply_part(product, {{0, sizes.batch}, {0, sizes.m}, {0, sizes.n}});
  }

  Options options_;
  detail::Selector<Stored> selector_;
};

}  // namespace graft::gemm
