#include <charconv>
#include <graft/passes/input_shapes.hpp>

#include "commands.hpp"
#include "pass_group.hpp"

namespace cli {
namespace {

graft::InputShape parsed_shape(const std::string& text) {
  const auto wrong = [&] { return UsageError("--input-shape: '" + text + "' is not NAME=1,3,224,224"); };
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos) throw wrong();
  std::vector<graft::Dim> dims;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data() + equals; next != end && equals + 1 != text.size();) {
    std::int64_t size = 0;
    const auto [stop, error] = std::from_chars(next + 1, end, size);
    if (error != std::errc() || size < 0 || (stop != end && *stop != ',')) throw wrong();
    dims.emplace_back(size);
    next = stop;
  }
  return {text.substr(0, equals), std::move(dims)};
}

}  // namespace

graft::Report set_input_shapes(graft::Model& model, const std::vector<std::string>& shapes) {
  std::vector<graft::InputShape> wanted;
  wanted.reserve(shapes.size());
  for (const std::string& text : shapes) wanted.push_back(parsed_shape(text));
  return graft::set_input_shapes(model, wanted);
}

}  // namespace cli
