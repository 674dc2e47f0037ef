#include <graft/toolkit/detail/layers.hpp>
#include <graft/toolkit/detail/optimize.hpp>

namespace graft {

template std::string_view format_of<>(const std::filesystem::path&);
template Model load<>(const std::filesystem::path&, Extension);
template Model load<>(std::span<const std::byte>, std::shared_ptr<const void>, Extension);
template std::vector<std::byte> to_bytes<>(const Model&, Extension);
template void save<>(const Model&, const std::filesystem::path&, Extension);
template OperatorCounts count_saved_operators<>(const Model&, Extension);
template const Evaluators& evaluators_of<>(Extension);
template Model cut<>(const Model&, const std::vector<std::string>&, const std::vector<std::string>&);
template void make_room_for<>(Model&, const std::vector<InputShape>&);
template std::vector<LayerSummary> summarize_layers<>(const Model&);
template ModelComparison compare<>(const Model&, const Model&, const ComparisonOptions&, Extension);
template OptimizeResult optimize<>(Model&);
template OptimizeResult optimize<>(Model&, const OptimizeOptions&, Extension);
template void check_pass_names<>(const OptimizeOptions&, Extension);
template KnownPasses known_passes<>(Extension);

}  // namespace graft
