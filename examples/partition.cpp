// Moves a graph to channels-last, and cuts out the parts that a device runs.

#include <graft/ir.hpp>
#include <graft/legalize/layout.hpp>
#include <graft/legalize/partition.hpp>

using namespace graft;

Model two_layers() {
  Model model;
  Builder b(model.graph());
  const Tensor filters = Tensor::filled(ElementType::f32, {4, 4, 3, 3}, 0.1);
  const Node image = b.parameter("image", {ElementType::f32, {1, 4, 8, 8}});
  const Node first = b.call<op::Sin>(b.call<op::Conv>(image, filters));
  b.outputs({{b.call<op::Relu>(b.call<op::Conv>(first, filters)), "features"}});
  return model;
}

int main() {
  Model model = two_layers();
  const auto device = DeviceTarget::of<TypeList<op::ChannelsLastConv, op::Relu, op::Transpose>>("acme");
  std::vector<Model> programs;

  legal::ToChannelsLast().run(model);

  for (const GraphPart& part : partition(model, device)) {
    programs.push_back(part.extract(model));
    part.replace_by(op::Opaque{"com.acme", "Program" + std::to_string(programs.size())});
  }

  verify(model);
  return programs.size() == 2 ? 0 : 1;
}
