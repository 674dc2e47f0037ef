#pragma once

#include <graft/gemm/choice.hpp>
#include <graft/gemm/detail/catalogue.hpp>
#include <graft/gemm/detail/checks.hpp>
#include <graft/gemm/detail/driver.hpp>
#include <graft/gemm/detail/selector.hpp>
#include <graft/gemm/epilogue.hpp>
#include <graft/gemm/operand.hpp>
#include <graft/gemm/threads.hpp>
#include <graft/mlgo/compile.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace graft::gemm {

/// How an Engine works. It gains only trailing fields with defaults.
struct Options {
  /// By default, the best that the processor supports.
  std::optional<InstructionSet> instruction_set{};
  /// A table loaded at run time. It picks among the compiled tiles, and is passed over where it cannot.
  std::optional<mlgo::Table> table{};
  Threads threads{};
};

/// Multiplies matrices of T. It picks its instruction set and finds its trees once, when it is made, and is
/// immutable after that, so several threads may use one at once. Misuse throws an Error.
template <class T>
class Engine {
 public:
  using A = Operand<T, Side::a>;
  using B = Operand<T, Side::b>;

  /// Uses the built-in tables and their kernels.
  explicit Engine(Options options = {}) : Engine(detail::builtin_catalogue<T>(), std::move(options), {}) {}

  /// Instantiates only the tiles that `table` names, and uses the best instruction set that it has tiles for.
  template <FixedString Source, mlgo::Mode Mode>
  explicit Engine(mlgo::CompiledTable<Source, Mode> table, Options options = {})
      : Engine(catalogue_for<decltype(table)>(), std::move(options), table.view()) {}

  InstructionSet instruction_set() const { return selector_.set().instruction_set; }

  /// The compiled tiles, which a loaded table may name in any family.
  std::vector<Tile> tiles() const {
    std::vector<Tile> list;
    for (const detail::Kernel<T>& kernel : selector_.set().kernels) list.push_back(kernel.tile);
    return list;
  }

  /// The kernel that dense row-major matrices of these sizes get.
  Choice choose(const Sizes& sizes) const { return selector_.select(sizes, {}).choice; }

  /// The kernel that `multiply` uses for these operands. No element is read, so data may be null.
  Choice choose(const A& a, const B& b) const {
    return select(a, b, detail::sizes_of_product(a.matrix_, b.matrix_)).choice;
  }

  /// Packs a constant A, such as a convolution's weights, for the kernel that suits a B of about
  /// `expected_columns`.
  PackedA<T> pack_a(const Matrix<const Unaligned<T>>& a, Index expected_columns) const {
    detail::check_sizes("A", a);
    const auto selection =
        selector_.select({a.rows, expected_columns, a.columns, a.batch}, {.packs_a = true});
    const detail::Kernel<T>& kernel = *selection.kernel;
    return pack<Side::a>(a, selection, kernel.pack_a, kernel.tile.rows, std::max<Index>(a.columns, 1));
  }
  PackedA<T> pack_a(const Matrix<const T>& a, Index expected_columns) const {
    return pack_a(detail::as_unaligned(a), expected_columns);
  }

  /// Packs a constant B, such as a dense layer's weights.
  PackedB<T> pack_b(const Matrix<const Unaligned<T>>& b) const {
    detail::check_sizes("B", b);
    const detail::Kernel<T>& any = selector_.set().kernels.front();
    return pack<Side::b>(b, {{instruction_set()}, &any}, any.pack_b_ahead, any.lanes,
                         detail::padded_line_size<T>(b.rows, any.lanes));
  }
  PackedB<T> pack_b(const Matrix<const T>& b) const { return pack_b(detail::as_unaligned(b)); }

  /// C = A * B, then the epilogue. C must not overlap an input. Returns the kernel that it used.
  Choice multiply(const A& a, const B& b, const Matrix<T>& c, const Epilogue<T>& epilogue = {}) const {
    const Sizes sizes = detail::sizes_of_product(a.matrix_, b.matrix_);
    detail::check_result(c, sizes);
    detail::check_bias("column", epilogue.column_bias, sizes.n, sizes.batch);
    detail::check_bias("row", epilogue.row_bias, sizes.m, sizes.batch);
    const auto [choice, kernel] = select(a, b, sizes);
    if (!detail::is_empty(c)) run({sizes, input_of(a), input_of(b), c, epilogue, choice.family, *kernel});
    return choice;
  }

 private:
  Engine(const detail::Catalogue<T>& catalogue, Options options, std::optional<mlgo::TableView> compiled)
      : options_(std::move(options)),
        selector_(find_set(catalogue, options_.instruction_set),
                  options_.table ? std::optional<mlgo::TableView>(*options_.table) : compiled) {
    if (options_.threads.count < 1)
      detail::fail("the thread count must be at least 1, not ", options_.threads.count);
  }

  template <class Table>
  static const detail::Catalogue<T>& catalogue_for() {
    if constexpr (detail::names_any_tile<T, Table>(detail::EachSet())) {
      return detail::catalogue_of<T, Table>();
    } else {
      return detail::builtin_catalogue<T>();
    }
  }

  static const detail::KernelSet<T>& find_set(const detail::Catalogue<T>& catalogue,
                                              std::optional<InstructionSet> forced) {
    if (forced) {
      const detail::KernelSet<T>& set = catalogue.at(static_cast<std::size_t>(*forced));
      if (!is_supported(*forced)) detail::fail("this processor cannot run ", *forced, " kernels");
      if (set.kernels.empty()) detail::fail("the compiled table names no tile for ", *forced);
      return set;
    }
    auto set = catalogue.rbegin();
    while (set->kernels.empty() || !is_supported(set->instruction_set)) ++set;  // the portable set stops this
    return *set;
  }

  template <Side Which>
  void check_packed_here(const Operand<T, Which>& operand) const {
    if (!operand.packed_ || !operand.packed_->panels_) return;
    const InstructionSet packed_for = operand.packed_->selection_.choice.instruction_set;
    if (packed_for != instruction_set())
      detail::fail(name_of(Which), " was packed for ", packed_for, " but this engine uses ",
                   instruction_set());
  }

  detail::Selection<T> select(const A& a, const B& b, const Sizes& sizes) const {
    check_packed_here(a);
    check_packed_here(b);
    const bool packs_b = b.packed_ || (b.matrix_.column_stride != 1 && sizes.n > 1);
    if (!a.packed_ || !a.packed_->panels_) return selector_.select(sizes, {.packs_b = packs_b});
    detail::Selection<T> selection = a.packed_->selection_;
    if (packs_b) selection.choice.family = Family::reshaped;
    return selection;
  }

  static const char* name_of(Side side) { return side == Side::a ? "A" : "B"; }

  template <Side Which>
  static detail::Input<T> input_of(const Operand<T, Which>& operand) {
    detail::Input<T> input{Which == Side::a ? operand.matrix_ : operand.matrix_.transposed()};
    if (operand.packed_) {
      input.lines.data = operand.packed_->panels_.get();
      input.lines.batch_stride = operand.packed_->item_size_;
      input.packed_line_size = operand.packed_->line_size_;
    }
    detail::check_data(name_of(Which), input.lines);
    if (input.lines.batch == 1) input.lines.batch_stride = 0;
    return input;
  }

  template <Side Which>
  static Packed<T, Which> pack(const Matrix<const Unaligned<T>>& source,
                               const detail::Selection<T>& selection, detail::PackFunction<T> pack_panels,
                               Index width, Index line_size) {
    detail::check_data(name_of(Which), source);
    const detail::Lines<T> lines = Which == Side::a ? source : source.transposed();
    Packed<T, Which> packed;
    packed.shape_ = {.rows = source.rows, .columns = source.columns, .batch = source.batch};
    packed.line_size_ = line_size;
    packed.item_size_ = detail::round_up(lines.rows, width) * line_size;
    packed.selection_ = selection;
    detail::Buffer<T> panels = detail::allocate<T>(packed.item_size_ * source.batch);
    for (Index item = 0; item < source.batch && !detail::is_empty(source); ++item) {
      pack_panels(detail::part_of(lines, item, 0, lines.rows, 0, lines.columns), line_size,
                  panels.get() + item * packed.item_size_);
    }
    packed.panels_ = std::move(panels);
    return packed;
  }

  void run(const detail::Product<T>& product) const {
    const Sizes& sizes = product.sizes;
    if (const Index threads = detail::usable_count(options_.threads); threads > 1) {
      const detail::Partition parts(sizes, product.kernel.tile, threads);
      const auto task = [&](Index index) { detail::multiply_part(product, parts[index]); };
      if (parts.size() > 1) return detail::run_tasks(options_.threads, parts.size(), Task(&task));
    }
    detail::multiply_part(product, {{0, sizes.batch}, {0, sizes.m}, {0, sizes.n}});
  }

  Options options_;
  detail::Selector<T> selector_;
};

}  // namespace graft::gemm
