#pragma once

#include <graft/gemm/choice.hpp>
#include <graft/gemm/detail/catalogue.hpp>
#include <graft/gemm/detail/checks.hpp>
#include <graft/gemm/detail/driver.hpp>
#include <graft/gemm/detail/operand.hpp>
#include <graft/gemm/detail/pack_ahead.hpp>
#include <graft/gemm/detail/partition.hpp>
#include <graft/gemm/detail/selector.hpp>
#include <graft/gemm/detail/set_choice.hpp>
#include <graft/gemm/detail/team.hpp>
#include <graft/gemm/detail/weights/choice.hpp>
#include <graft/gemm/detail/weights/packing.hpp>
#include <graft/gemm/epilogue.hpp>
#include <graft/gemm/options.hpp>
#include <graft/gemm/packed.hpp>
#include <graft/gemm/quantized_weights.hpp>
#include <graft/gemm/threads.hpp>
#include <graft/mlgo/compile.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace graft::gemm {

/// Multiplies matrices of T, which is float, Half, BFloat16, std::uint8_t or std::int8_t. It picks its
/// instruction set and finds its trees once, when it is made, and is immutable after that, so several threads
/// may use one at once. Misuse throws an Error.
///
/// Sums and the epilogue are in f32 for all floating-point types, and each result is rounded once. For bytes,
/// T is C's type, and A and B may each be signed or unsigned. Each thread keeps its buffers for packing, so a
/// repeated product allocates nothing. A source file compiles the built-in kernels only of the element types
/// for which it makes a default Engine.
template <class T>
class Engine {
  using Stored = detail::KernelType<T>;

 public:
  /// Parameters that take a Matrix or a Packed. They refer to their argument, so do not keep one.
  using A = detail::Operand<T, Side::a>;
  using B = detail::Operand<T, Side::b>;

  /// Uses the built-in tables and their kernels, or those in `options`.
  explicit Engine(Options options = {}) : Engine(catalogue_in(options.kernels), std::move(options), {}) {}

  /// Compiles only the tiles that `table` names, with their smaller edge tiles, and uses the best instruction
  /// set that it has tiles for. The portable 4x8 tile is added for other processors, unless the table has
  /// portable tiles. A table with no tile for this architecture gets the built-in kernels.
  ///
  /// A leaf's m0 and n0 are the tile. It does not compile unless n0 is a whole number of vectors, the tile
  /// has at most 32 vectors, and for `neon-i8mm` and `neon-bf16` m0 is even. `amx`, `sve` and `sme` have only
  /// their own tile. `export_cl_image` must be 0, and the other parameters are ignored.
  template <FixedString Source, mlgo::Mode Mode>
  explicit Engine(mlgo::CompiledTable<Source, Mode> table, Options options = {})
      : Engine(catalogue_for<decltype(table)>(), std::move(options), table.view()) {}

  /// The instruction set whose kernels it runs. For a set of your own, this is its base.
  InstructionSet instruction_set() const { return selector_.facts().place; }
  /// The name of its instruction set, which may be your own. Tables list their trees under this name.
  std::string_view device() const { return selector_.facts().name; }

  /// The compiled tiles, which a loaded table may name in any family.
  std::vector<Tile> tiles() const {
    std::vector<Tile> list;
    for (const detail::Kernel<Stored>& kernel : selector_.kernels()) list.push_back(kernel.tile);
    return list;
  }

  /// The kernel that dense row-major matrices of these sizes get.
  Choice choose(const Sizes& sizes) const {
    return selector_.select(sizes, constraints(false, false)).choice;
  }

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

  /// Packs f16 or bf16 weights for f32 products. They stay that small, and are widened as they are used.
  template <detail::ShortFloat U>
  PackedB<float> pack_b(const Matrix<const Unaligned<U>>& b) const
    requires std::same_as<T, float>
  {
    detail::check_sizes("B", b);
    detail::check_data("B", b);
    constexpr auto type = std::is_same_v<U, Half> ? mlgo::DataType::f32_f16 : mlgo::DataType::f32_bf16;
    detail::Buffer memory;
    const detail::Panels panels = detail::pack_short_floats(b, memory);
    return packed_weights(panels, std::move(memory), {nullptr, b.rows, b.columns, b.columns, 1, b.batch},
                          type, false);
  }
  template <class U>
  PackedB<float> pack_b(const Matrix<U>& b) const
    requires(std::same_as<T, float> && detail::ShortFloat<std::remove_const_t<U>>)
  {
    return pack_b(detail::as_unaligned<std::remove_const_t<U>>(b));
  }

  /// Packs weights of 4 or 8 bits for f32 products. They stay that small, with f32 scales, and work on every
  /// instruction set. For a few rows of A they are unpacked in registers, which a table calls `native`. For
  /// more, a block at a time is widened for the f32 tiles, unless `quantizes_a` is set.
  PackedB<float> pack_b(const QuantizedWeights& b) const
    requires std::same_as<T, float>
  {
    detail::Buffer memory;
    const detail::Panels panels = detail::pack_quantized(b, memory);
    return packed_weights(panels, std::move(memory), {nullptr, b.rows, b.columns},
                          b.bits == 4 ? mlgo::DataType::f32_q4 : mlgo::DataType::f32_q8, b.quantizes_a);
  }

  /// C = A * B, then the epilogue. `a` and `b` are each a Matrix or a packed operand. Any size may be 0, and
  /// C must not overlap an input. Returns the kernel that it used.
  Choice multiply(const A& a, const B& b, const Matrix<T>& c, const EpilogueOf<T>& epilogue = {}) const {
    const Sizes sizes = check(a, b, c, epilogue);
    if constexpr (Quantized<T>) {
      detail::check_requantization(epilogue, sizes, std::is_signed_v<T>);
      return run(a, b, sizes, {detail::reinterpret<Stored>(c), {}, epilogue, std::is_signed_v<T>});
    } else if constexpr (detail::ShortFloat<T>) {
      return run(a, b, sizes, {{c, epilogue}, {}});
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

  /// For f16 and bf16: C and the biases are in f32, so the sums are not rounded again.
  Choice multiply_to_sums(const A& a, const B& b, const Matrix<float>& c,
                          const Epilogue<float>& epilogue = {}) const
    requires detail::ShortFloat<T>
  {
    return run(a, b, check(a, b, c, epilogue), {{}, {c, epilogue}});
  }

 private:
  Engine(const detail::Catalogue<Stored>& catalogue, Options&& options,
         std::optional<mlgo::TableView> compiled)
      : options_(std::move(options)),
        selector_(detail::choose_set(catalogue, options_),
                  options_.table ? std::optional<mlgo::TableView>(*options_.table)
                  : compiled     ? compiled
                                 : options_.kernels.table) {
    options_.threads = detail::started(std::move(options_.threads));
  }

  static const detail::Catalogue<Stored>& catalogue_in(const Kernels& kernels) {
    const detail::Catalogue<Stored>* compiled =
        std::get<detail::KernelsFor<Stored>>(kernels.by_type).catalogue;
    return compiled != nullptr ? *compiled : detail::builtin_catalogue<Stored>();
  }

  template <class Table>
  static const detail::Catalogue<Stored>& catalogue_for() {
    if constexpr (detail::names_any_tile<Stored, Table>) {
      return detail::catalogue_of<Stored, Table>();
    } else {
      return detail::builtin_catalogue<Stored>();
    }
  }

  const detail::Routines<Stored>& routines() const { return *selector_.kernels().front().routines; }

  static const char* name_of(Side side) { return side == Side::a ? "A" : "B"; }

  template <class Element>
  static Sizes check(const A& a, const B& b, const Matrix<Element>& c, const auto& epilogue) {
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
    // Equal names mostly lie at one address.
    if (operand.packed_for_.data() != device().data() && operand.packed_for_ != device())
      detail::fail(name_of(Which), " was packed for ", operand.packed_for_, " but this engine uses ",
                   device());
    return true;
  }

  detail::Constraints constraints(bool packs_a, bool packs_b) const {
    const detail::Format& format = routines().format;
    return {.packs_b = packs_b || (!format.converts_b_in_kernel && format.converted_b_size != 0),
            .packs_a = packs_a || (!format.converts_a_in_kernel && format.stack > 1)};
  }

  detail::Selection<Stored> select(const A& a, const B& b, const Sizes& sizes) const {
    const detail::Constraints forced = constraints(is_or_must_be_packed(a), is_or_must_be_packed(b));
    if (const detail::WeightRoutines* weights = b.panels_.coding.routines)
      return selector_.select_for(*weights, sizes, forced);
    return selector_.select(sizes, forced);
  }

  template <Side Which>
  detail::Input<Stored> input_of(const detail::Operand<T, Which>& operand) const {
    detail::Input<Stored> input{
        detail::as_unaligned(operand.matrix_),
        operand.panels_,
        {detail::flip_for<Stored>(routines().format, Which == Side::a, operand.is_signed_)},
        operand.is_signed_};
    if (input.is_matrix()) detail::check_data(name_of(Which), input.matrix);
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
    packed.device_ = device();
    return packed;
  }

  PackedB<float> packed_weights(const detail::Panels& panels, detail::Buffer memory,
                                const Matrix<const float>& shape, mlgo::DataType type,
                                bool quantizes_a) const {
    PackedB<float> packed;
    packed.shape_ = shape;
    packed.panels_ = panels;
    packed.panels_.coding.routines = &detail::weight_routines<T>(
        {type, quantizes_a, instruction_set(), routines().format.lanes, options_.instruction_set});
    packed.memory_ = std::move(memory);
    packed.device_ = device();
    return packed;
  }

  Choice run(const A& a, const B& b, const Sizes& sizes, const detail::Result<Stored>& result) const {
    const auto [choice, kernel] = select(a, b, sizes);
    if (sizes.m == 0 || sizes.n == 0 || sizes.batch == 0) return choice;
    if (options_.observer) tell_observer(a, b, sizes, choice);
    detail::Product<Stored> product{sizes, input_of(a), input_of(b), result, choice.family, *kernel};
    if constexpr (Quantized<T>) detail::subtract_zero_point_early(product);
    run(product, choice.tile);
    return choice;
  }

  [[gnu::noinline]] void tell_observer(const A& a, const B& b, const Sizes& sizes,
                                       const Choice& choice) const {
    const detail::WeightRoutines* weights = b.panels_.coding.routines;
    options_.observer({sizes, weights != nullptr ? weights->data_type : detail::Element<T>::data_type,
                       b.panels_.data   ? mlgo::PackedAhead::b
                       : a.panels_.data ? mlgo::PackedAhead::a
                                        : mlgo::PackedAhead::neither,
                       choice});
  }

  void run(const detail::Product<Stored>& product, Tile tile) const {
    const Sizes& sizes = product.sizes;
    if (const Threads& threads = options_.threads; threads.count > 1) {
      const auto parts = detail::Partition::among(threads, sizes, tile);
      const auto task = [&](Index index) { detail::multiply_part(product, parts[index]); };
      if (parts.size() > 1) return threads.parallel_for(parts.size(), Task(&task));
    }
    detail::multiply_part(product, {{0, sizes.batch}, {0, sizes.m}, {0, sizes.n}});
  }

  Options options_;
  detail::Selector<Stored> selector_;
};

}  // namespace graft::gemm
