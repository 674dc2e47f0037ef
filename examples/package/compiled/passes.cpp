#include <graft/passes/instantiate.hpp>
#include <graft/toolkit/detail/default_group.hpp>

namespace graft::detail::toolkit {

template PassGroup default_group<>();
template std::vector<NearMiss> explain_default<>(Model&, const PassConfig&);

}  // namespace graft::detail::toolkit
