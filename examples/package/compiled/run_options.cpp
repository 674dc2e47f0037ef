#include <graft/toolkit/detail/run_options.hpp>

namespace graft {

template std::vector<DeviceInfo> list_devices<>();
template SessionOptions session_options<>(const Model&, const RunOptions&, Extension);

}  // namespace graft
