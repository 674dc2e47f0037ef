#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <graft/gemm/choice.hpp>
#include <graft/gemm/detail/kernel.hpp>
#include <graft/gemm/detail/weights/routines.hpp>
#include <graft/mlgo/table.hpp>
#include <limits>
#include <optional>

namespace graft::gemm::detail {

template <class T>
struct Selection {
  Choice choice{};
  const Kernel<T>* kernel = nullptr;
};

/// What the operands' layouts rule out.
struct Constraints {
  /// B is packed ahead, or its rows are not contiguous, so `native` cannot read it.
  bool packs_b = false;
  /// A is packed ahead, or its rows are not contiguous, so `reshaped-only-rhs` is `reshaped`.
  bool packs_a = false;
};

/// Asks the tables in turn: the loaded one, the compiled one, the built-in one. Their trees are looked up
/// once, so that a query compares no names.
template <class T>
class Selector {
 public:
  /// The caller's trees are those for `data_type`.
  Selector(const KernelSet<T>& set, const std::optional<mlgo::TableView>& callers_table,
           mlgo::DataType data_type = Element<T>::data_type)
      : set_(&set), kernels_(set.kernels()), callers_table_(callers_table) {
    if (callers_table) add(*callers_table, data_type);
    add(set.table, Element<T>::data_type);
    add(set.builtin_table, Element<T>::data_type);
  }

  const SetFacts& facts() const { return *set_->facts; }
  std::span<const Kernel<T>> kernels() const { return kernels_; }

  Selection<T> select(const Sizes& sizes, Constraints constraints) const {
    const mlgo::Sizes query = query_for(sizes);
    Selection<T> selection{
        {.instruction_set = facts().place, .own_set = facts().is_own ? facts().name : std::string_view()}};
    select_family(query, constraints, selection.choice);
    select_tile(query, selection);
    selection.choice.tile = selection.kernel->tile;
    return selection;
  }

  /// Small weights are unpacked in a kernel of their own, which is their `native` family, or else into
  /// panels for the f32 tiles.
  [[gnu::noinline]] Selection<T> select_for(const WeightRoutines& weights, const Sizes& sizes,
                                            Constraints constraints) const {
    const auto answer = callers_table_ ? callers_table_->query(mlgo::TreeType::gemm_type, facts().name,
                                                               weights.data_type, query_for(sizes))
                                       : std::nullopt;
    const bool is_native =
        answer ? answer->family == Family::native : sizes.m <= weights.most_rows_by_default;
    if (is_native || weights.expand == nullptr)
      return {{weights.instruction_set, Family::native, weights.tile}, kernels_.data()};
    return answer ? Selector(*set_, callers_table_, weights.data_type).select(sizes, constraints)
                  : select(sizes, constraints);
  }

 private:
  /// By type. A missing tree has no nodes.
  using Trees = std::array<mlgo::Tree, mlgo::detail::spellings<mlgo::TreeType>.size()>;

  static std::uint32_t saturate(Index size) {
    return static_cast<std::uint32_t>(
        std::clamp<std::int64_t>(size, 0, std::numeric_limits<std::uint32_t>::max()));
  }

  static mlgo::Sizes query_for(const Sizes& sizes) {
    return {saturate(sizes.m), saturate(sizes.n), saturate(sizes.k), saturate(sizes.batch)};
  }

  void add(const mlgo::TableView& table, mlgo::DataType data_type) {
    for (const mlgo::Tree& tree : table.trees()) {
      if (tree.data_type == data_type && tree.device == facts().name)
        tables_[table_count_][static_cast<std::size_t>(tree.type)] = tree;
    }
    ++table_count_;
  }

  const mlgo::Tree& tree_of(std::size_t table, mlgo::TreeType type) const {
    return tables_[table][static_cast<std::size_t>(type)];
  }

  bool is_callers(std::size_t table) const { return table == 0 && callers_table_; }
  static Fallback why_silent(const mlgo::Tree& tree) {
    return tree.nodes.empty() ? Fallback::no_tree : Fallback::too_deep;
  }

  void select_family(const mlgo::Sizes& query, Constraints constraints, Choice& choice) const {
    for (std::size_t table = 0; table < table_count_; ++table) {
      const mlgo::Tree& tree = tree_of(table, mlgo::TreeType::gemm_type);
      const std::optional<mlgo::Answer> answer = tree.query(query);
      if (!answer || answer->family == Family::work_group) {
        if (is_callers(table))
          choice.family_fallback = answer ? Fallback::needs_local_memory : why_silent(tree);
        continue;
      }
      choice.family = answer->family;
      if (constraints.packs_b && choice.family == Family::native) choice.family = Family::reshaped_only_rhs;
      if (constraints.packs_a && choice.family == Family::reshaped_only_rhs) choice.family = Family::reshaped;
      if (is_callers(table) && choice.family != answer->family)
        choice.family_fallback = Fallback::operand_layout;
      return;
    }
  }

  void select_tile(const mlgo::Sizes& query, Selection<T>& selection) const {
    Choice& choice = selection.choice;
    for (std::size_t table = 0; table < table_count_; ++table) {
      const mlgo::Tree& tree = tree_of(table, mlgo::config_tree_type(choice.family));
      const std::optional<mlgo::Answer> answer = tree.query(query);
      const Tile tile = answer ? Tile{answer->m0, answer->n0} : Tile{};
      selection.kernel = answer && !answer->export_cl_image ? find(tile) : nullptr;
      if (selection.kernel) return;
      if (!is_callers(table)) continue;
      choice.refused_tile = tile;
      choice.tile_fallback = !answer                   ? why_silent(tree)
                             : answer->export_cl_image ? Fallback::needs_image
                                                       : Fallback::tile_not_compiled;
    }
    selection.kernel = kernels_.data();  // every tile can run in every family
  }

  const Kernel<T>* find(Tile tile) const {
    for (const Kernel<T>& kernel : kernels_) {
      if (kernel.tile == tile) return &kernel;
    }
    return nullptr;
  }

  const KernelSet<T>* set_;
  std::span<const Kernel<T>> kernels_;
  std::optional<mlgo::TableView> callers_table_;
  std::array<Trees, 3> tables_{};
  std::size_t table_count_ = 0;
};

}  // namespace graft::gemm::detail
