#include <graft/formats/onnx.hpp>

#include "harness.hpp"
#include "models.hpp"

extern "C" int fuzz_onnx(const std::uint8_t* data, std::size_t size) {
  namespace onnx = graft::onnx;
  static const auto external_data = fuzz::saved("weights", std::string(2048, '\1'));
  static std::vector<std::byte> written;
  fuzz::accepts([&] {
    graft::Model model = onnx::read(fuzz::saved("in.onnx", fuzz::text_of(data, size)));
    onnx::count_operators(model);
    fuzz::accepts([&] { onnx::inline_functions(model); });
    fuzz::RoundTrip round_trip{[](const graft::Model& result) { written = onnx::to_bytes(result); },
                               [] { onnx::read(written, nullptr); }};
    // A fault in an unknown node, or in what is declared of it, is passed on unread and may show later.
    for_each_node(model.graph(), [&](graft::Node node) {
      if (node.is<graft::op::Opaque>())
        round_trip.read_back = [] { fuzz::accepts([] { onnx::read(written, nullptr); }); };
    });
    if (size % 4 == 0) fuzz::accepts([&] { onnx::raise_opset(model, onnx::newest_opset); });
    fuzz::exercise(model, round_trip);
  });
  return 0;
}
