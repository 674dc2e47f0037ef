#include <graft/chef/uncook.hpp>
#include <graft/formats/tflite.hpp>

#include "harness.hpp"
#include "models.hpp"

void fuzz::exercise_tflite(std::span<const std::byte> file) {
  namespace tflite = graft::tflite;
  static std::vector<std::byte> written;
  const RoundTrip round_trip{[](const graft::Model& result) { written = tflite::to_bytes(result); },
                             [] { tflite::read(written, nullptr); }};
  accepts([&] {
    graft::Model model = tflite::read(file, nullptr);
    if (file.size() % 32 == 0) model.set_target(tflite::target(tflite::Format::circle));
    for (const std::size_t subgraph : tflite::entry_subgraphs(model)) {
      if (subgraph != 0) model = tflite::open_subgraph(model, subgraph);
      exercise(model, round_trip);
    }
  });
}

extern "C" int fuzz_tflite(const std::uint8_t* data, std::size_t size) {
  const auto file = std::as_bytes(std::span(data, size));
  fuzz::exercise_tflite(file);
  fuzz::accepts([&] { graft::chef::uncook(file); });
  return 0;
}
