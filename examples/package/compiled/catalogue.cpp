#include <graft/toolkit/detail/catalogue_groups.hpp>

namespace graft::detail::toolkit {

template std::vector<PassGroup> catalogue_groups<>();
template bool expand_for_evaluation<>(Model&);
template Report reshape_inputs<>(Model&, const std::vector<InputShape>&);

}  // namespace graft::detail::toolkit
