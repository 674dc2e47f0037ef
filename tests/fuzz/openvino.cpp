#include <graft/formats/openvino.hpp>

#include "harness.hpp"
#include "models.hpp"

// An input is the .xml, a zero byte, and the .bin.
extern "C" int fuzz_openvino(const std::uint8_t* data, std::size_t size) {
  namespace openvino = graft::openvino;
  const std::string_view both = fuzz::text_of(data, size);
  const std::string_view xml = both.substr(0, both.find('\0'));
  fuzz::saved("in.bin", both.substr(std::min(xml.size() + 1, size)));
  fuzz::accepts([&] {
    graft::Model model = openvino::read(fuzz::saved("in.xml", xml));
    fuzz::exercise(model,
                   {[](const graft::Model& result) { openvino::write(result, fuzz::scratch("out.xml")); },
                    [] { openvino::read(fuzz::scratch("out.xml")); }});
  });
  return 0;
}
