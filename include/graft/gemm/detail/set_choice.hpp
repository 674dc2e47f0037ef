#pragma once

// Which instruction set an engine uses.

#include <algorithm>
#include <graft/gemm/options.hpp>

namespace graft::gemm::detail {

inline bool may_be_default(const SetFacts& set, const Options& options) {
  return (!set.sums_in_f16 || options.sum_in_f16) && is_supported(set.place) && set.is_available() &&
         (set.is_preferred == nullptr || set.is_preferred());
}

inline bool has_trees(const mlgo::TableView& table, std::string_view device, mlgo::DataType data_type) {
  return std::any_of(table.trees().begin(), table.trees().end(), [&](const mlgo::Tree& tree) {
    return tree.data_type == data_type && tree.device == device;
  });
}

template <class T>
const KernelSet<T>& forced_set(const Catalogue<T>& catalogue, InstructionSet forced) {
  require(forced);
  const KernelSet<T>* set = &catalogue.at(static_cast<std::size_t>(forced));
  while (!set->serves_type) set = &catalogue[static_cast<std::size_t>(set->facts->base)];
  if (set->kernels == nullptr) graft::detail::fail("the compiled table names no tile for ", set->facts->name);
  return *set;
}

template <class T>
const KernelSet<T>& choose_set(const Catalogue<T>& catalogue, const Options& options) {
  if (options.instruction_set) return forced_set(catalogue, *options.instruction_set);
  const auto is_usable = [&](const KernelSet<T>& set) {
    return set.kernels && may_be_default(*set.facts, options);
  };
  const auto own = std::get<KernelsFor<T>>(options.kernels.by_type).own_sets;
  if (const auto set = std::find_if(own.rbegin(), own.rend(), is_usable); set != own.rend()) return *set;
  // The portable set ends both searches.
  const auto best = std::find_if(catalogue.rbegin(), catalogue.rend(), is_usable);
  for (auto set = best; options.table; set = std::find_if(set + 1, catalogue.rend(), is_usable)) {
    if (has_trees(*options.table, set->facts->name, Element<T>::data_type)) return *set;
    if (!set->facts->yields_to_tuned) break;
  }
  return *best;
}

}  // namespace graft::gemm::detail
