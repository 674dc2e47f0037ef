// Prints the likeliest token ids after a prompt: generate MODEL HEAD_SIZE COUNT ID...

#include <algorithm>
#include <cstdio>
#include <graft/runtime.hpp>
#include <graft/toolkit.hpp>
#include <map>

using namespace graft;

int main(int argc, char** argv) try {
  if (argc < 5) throw Error("usage: generate MODEL HEAD_SIZE COUNT ID...");
  const Session session(load(argv[1]));
  const FuncGraph graph = session.model().graph();
  std::vector<std::int64_t> ids;
  for (int i = 4; i < argc; ++i) ids.push_back(std::stoll(argv[i]));

  std::map<std::string, Tensor> values;
  for (std::int64_t left = std::stoll(argv[3]), past = 0; left > 0; --left) {
    const std::int64_t count = std::ssize(ids);
    values["input_ids"] = Tensor::of({1, count}, ids);
    values["attention_mask"] = Tensor::filled(ElementType::i64, {1, past + count}, 1);
    for (std::int64_t& position : ids) position = past++;
    values["position_ids"] = Tensor::of({1, count}, ids);

    std::vector<Tensor> inputs;
    for (const Parameter input : graph.parameters()) {
      const Extents no_past{1, input.shape()[1].constant().value_or(1), 0, std::stoll(argv[2])};
      inputs.push_back(
          values.try_emplace(std::string(input.name()), Tensor::filled(input.element_type(), no_past, 0))
              .first->second);
    }
    const std::vector<Tensor> outputs = session.run(inputs);
    for (std::size_t i = 1; i < outputs.size(); ++i)  // present.0.key feeds past_key_values.0.key
      values["past_key_values" + graph.output_names()[i].substr(std::size("present") - 1)] = outputs[i];

    const std::span scores =
        outputs[0].span<float>().last(static_cast<std::size_t>(outputs[0].extents().back()));
    ids = {std::max_element(scores.begin(), scores.end()) - scores.begin()};
    std::puts(std::to_string(ids[0]).c_str());
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
