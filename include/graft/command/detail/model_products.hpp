#pragma once

// The products of matrices in a model, for `graft tune --model`.

#include <algorithm>
#include <graft/command/detail/printing.hpp>
#include <graft/gemm/tuning/candidates.hpp>
#include <graft/ops/channels_last.hpp>
#include <graft/ops/convolution.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/toolkit/files.hpp>
#include <unordered_set>

namespace graft::detail::cli {

using gemm::tuning::PackedAhead;
using gemm::tuning::Problem;

/// A Problem whose sizes may be open until the model runs.
struct Product {
  Dim m, n, k, batch = 1;
  PackedAhead packed = PackedAhead::neither;
  /// What an open `m` is a multiple of, such as the pixels of one image.
  std::int64_t row_unit = 1;
};

inline std::int64_t product_of_known(std::span<const Dim> sizes) {
  Dim product = 1;
  for (const Dim& size : sizes) product = product * size.constant().value_or(1);
  return product.constant().value_or(1);
}

/// The pixels times the weights of one group, which are always packed.
inline Product convolution_product(Node conv, const Dim& all_filters, const Dim& groups) {
  const Dim pixels = Dim(product_of_known(conv.shape().dims())) / all_filters;
  return {conv.shape().element_count() / all_filters,
          all_filters / groups,
          conv.input(1).shape().element_count() / all_filters,
          groups,
          PackedAhead::b,
          pixels.constant().value_or(1)};
}

inline Product product_of(Call<op::Conv> conv, bool /*has_constant_weights*/) {
  return convolution_product(conv, conv.input(1).shape()[0], conv->group);
}

inline Product product_of(Call<op::ChannelsLastConv> conv, bool /*has_constant_weights*/) {
  return convolution_product(conv, conv.input(1).shape()[0], conv->group);
}

inline Product product_of(Call<op::ChannelsLastDepthwiseConv> conv, bool /*has_constant_weights*/) {
  return convolution_product(conv, conv.input(1).shape()[3], conv.input(0).shape()[3]);
}

inline Product product_of(Call<op::FullyConnected> dense, bool has_constant_weights) {
  const Shape& weights = dense.input(1).shape();
  return {dense.shape().element_count() / weights[0], weights[0], weights[1], 1,
          has_constant_weights ? PackedAhead::b : PackedAhead::neither};
}

inline Product product_of(Call<op::Gemm> dense, bool has_constant_weights) {
  return {dense.shape()[0], dense.shape()[1], dense.input(1).shape()[dense->trans_b ? 1 : 0], 1,
          has_constant_weights ? PackedAhead::b : PackedAhead::neither};
}

inline Product product_of(Call<op::MatMul> call, bool has_constant_weights) {
  const Shape& a = call.input(0).shape();
  const Shape& b = call.input(1).shape();
  if (!b.has_rank(1) && !b.has_rank(2)) {
    const bool is_vector = a.has_rank(1);
    // Sizes before the last batch axis only repeat the product.
    return {is_vector ? 1 : a[-2], b[-1], a[-1].is_constant() ? a[-1] : b[-2],
            call.shape()[is_vector ? -2 : -3]};
  }
  Dim rows = a.has_rank() ? Dim(1) : Dim();
  for (std::size_t axis = 0; axis + 1 < a.dims().size(); ++axis) rows = rows * a.dims()[axis];
  if (b.has_rank(1)) return {rows, 1, b[0]};
  const auto row_sizes = std::span(a.dims()).first(std::max<std::size_t>(a.dims().size(), 1) - 1);
  return {rows,
          b[1],
          b[0],
          1,
          has_constant_weights ? PackedAhead::b : PackedAhead::neither,
          product_of_known(row_sizes)};
}

using Layers = TypeList<op::Conv, op::ChannelsLastConv, op::ChannelsLastDepthwiseConv, op::FullyConnected,
                        op::Gemm, op::MatMul>;

inline std::vector<Product> products_in(const Model& model) {
  std::vector<Product> products;
  // What constant folding would leave as constants.
  std::unordered_set<std::uint32_t> constants;
  const auto is_constant = [&](Node node) {
    return !node || node.is<Constant>() || constants.contains(node.id());
  };
  for_each_node(model.graph(), [&](Node node) {
    const auto inputs = node.inputs();
    if (node.input(0) && std::all_of(inputs.begin(), inputs.end(), is_constant)) {
      constants.insert(node.id());
      return;
    }
    for_each_type<Layers>([&]<class Op> {
      if (const auto layer = node.as<Op>()) products.push_back(product_of(layer, is_constant(node.input(1))));
    });
  });
  return products;
}

/// The distinct products that the model's Conv, Gemm and MatMul nodes come to.
inline std::vector<Problem> problems_of_model(const std::string& path, Extension extension) {
  std::vector<Problem> problems;
  bool has_open_sizes = false;
  for (const Product& product : products_in(load(path, extension))) {
    has_open_sizes = has_open_sizes || !Shape{product.m, product.n, product.k}.is_static();
    for (const std::int64_t open : {1, 4, 16, 64, 256}) {
      // Past a few images, more rows cost time to measure and teach nothing.
      const bool are_enough_rows = open > 4 && product.row_unit > 256 / open;
      const std::int64_t rows =
          (Dim(product.row_unit) * (are_enough_rows ? 1 : open)).constant().value_or(open);
      const Problem problem{product.m.constant().value_or(rows), product.n.constant().value_or(open),
                            product.k.constant().value_or(open), product.batch.constant().value_or(1),
                            product.packed};
      const bool is_empty = std::min({problem.m, problem.n, problem.k, problem.batch}) < 1;
      if (!is_empty && std::count(problems.begin(), problems.end(), problem) == 0)
        problems.push_back(problem);
    }
  }
  if (problems.empty())
    throw Error(path, "there is no unquantised convolution, dense layer or MatMul to tune for");
  if (has_open_sizes)
    print_problem("warning", path + " leaves some sizes open, so they are tried at 1, 4, 16, 64 and 256");
  return problems;
}

}  // namespace graft::detail::cli
