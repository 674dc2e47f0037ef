#include <graft/toolkit/detail/convert.hpp>

namespace graft {

template Conversion convert<>(const Model&, std::string_view, const ConvertOptions&, Extension);
template Conversion convert<>(const std::filesystem::path&, const std::filesystem::path&,
                              const ConvertOptions&, Extension);

}  // namespace graft
