#pragma once

#include <graft/eval/matrix.hpp>
#include <graft/runtime/detail/gemm_kernel.hpp>
#include <optional>

namespace graft::detail {

class MatMulKernel final : public GemmKernel {
 public:
  MatMulKernel(Call<op::MatMul> call, std::shared_ptr<const FloatEngine> shared_engine)
      : GemmKernel(std::move(shared_engine)) {
    const Shape& a = call.input(0).shape();
    const Shape& b = call.input(1).shape();
    if (const auto weights = call.input(1).as<Constant>(); weights && weights->rank() == 2) {
      packed_ = engine().pack_b(unaligned_matrix(*weights, weights->extents()[0], weights->extents()[1]));
    }
    const Dim rows = b.has_rank(2) ? a.element_count() / a[-1] : a.has_rank(1) ? 1 : a[-2];
    const std::int64_t depth = expected_size(packed_ ? b[0] : a[-1]);
    const gemm::Matrix<const float> left{nullptr, expected_size(rows), depth};
    const gemm::Matrix<const float> right{nullptr, depth, b.has_rank(1) ? 1 : expected_size(b[-1])};
    set_name(packed_ ? engine().choose(left, *packed_) : engine().choose(left, right),
             a.is_static() && b.is_static());
  }

  bool packs_weights() const override { return packed_.has_value(); }

  Tensor run(Inputs x, Work& work) const override {
    return Tensor::generate<float>(result_extents(op::MatMul{}, x), [&](std::span<float> out) {
      const Tensor& a = x[0];
      const Tensor& b = x[1];
      const std::int64_t depth = a.extents().back();
      const std::int64_t columns = b.rank() > 1 ? b.extents().back() : 1;
      work.flops = 2.0 * static_cast<double>(out.size()) * static_cast<double>(depth);
      if (b.rank() > 2) return multiply_batches(a, b, out.data(), work);
      // With one B for all, A's batch is just more rows.
      const gemm::Matrix left{a.span<float>().data(), size_between(a.extents(), 0, a.rank() - 1), depth};
      const gemm::Matrix result{out.data(), left.rows, columns};
      work.choice =
          packed_ ? engine().multiply(left, *packed_, result)
                  : engine().multiply(left, gemm::Matrix{b.span<float>().data(), depth, columns}, result);
    });
  }

 private:
  void multiply_batches(const Tensor& a, const Tensor& b, float* out, Work& work) const {
    const std::int64_t m = a.rank() > 1 ? a.extents()[a.rank() - 2] : 1;
    const std::int64_t k = a.extents().back();
    const std::int64_t n = b.extents().back();
    const Extents batch = *broadcast(Shape(batch_extents(a)), Shape(batch_extents(b))).extents();
    const auto layout = [&](const Tensor& factor) {
      return broadcast_layout(batch_extents(factor), batch.size());
    };
    for (Rows row(batch, {layout(a), layout(b)}); row; row.next()) {
      work.choice =
          engine().multiply(gemm::Matrix{a.span<float>().data() + row.offset(0) * m * k, m, k}.batched(
                                row.length(), row.step(0) * m * k),
                            gemm::Matrix{b.span<float>().data() + row.offset(1) * k * n, k, n}.batched(
                                row.length(), row.step(1) * k * n),
                            gemm::Matrix{out + row.start() * m * n, m, n}.batched(row.length()));
    }
  }

  std::optional<gemm::PackedB<float>> packed_;
};

/// ONNX's Gemm.
class DenseKernel final : public GemmKernel {
 public:
  DenseKernel(Call<op::Gemm> call, std::shared_ptr<const FloatEngine> shared_engine)
      : GemmKernel(std::move(shared_engine)), op_(*call) {
    if (const auto weights = call.input(1).as<Constant>()) {
      packed_ = engine().pack_b(turned(
          unaligned_matrix(*weights, weights->extents().at(0), weights->extents().at(1)), op_.trans_b));
    }
    const std::int64_t depth = expected_size(call.input(1).shape()[op_.trans_b ? 1 : 0]);
    const auto unread = [](std::int64_t rows, std::int64_t columns, bool transposed) {
      return transposed ? gemm::Matrix<const float>{nullptr, columns, rows}.transposed()
                        : gemm::Matrix<const float>{nullptr, rows, columns};
    };
    const auto left = unread(expected_size(call.shape()[0]), depth, op_.trans_a);
    set_name(packed_ ? engine().choose(left, *packed_)
                     : engine().choose(left, unread(depth, expected_size(call.shape()[1]), op_.trans_b)),
             call.input(0).shape().is_static() && call.input(1).shape().is_static());
  }

  bool packs_weights() const override { return packed_.has_value(); }

  Tensor run(Inputs x, Work& work) const override {
    const Extents extents = result_extents(op_, x);
    return Tensor::generate<float>(extents, [&](std::span<float> out) {
      const gemm::Matrix result{out.data(), extents[0], extents[1]};
      const gemm::Epilogue<float> epilogue = epilogue_for(x[2], result);
      const auto left = turned(matrix_of(x[0]), op_.trans_a);
      work.flops = 2.0 * static_cast<double>(out.size()) * static_cast<double>(left.columns);
      work.choice = packed_ ? engine().multiply(left, *packed_, result, epilogue)
                            : engine().multiply(left, turned(matrix_of(x[1]), op_.trans_b), result, epilogue);
    });
  }

 private:
  template <class T>
  static gemm::Matrix<T> turned(const gemm::Matrix<T>& matrix, bool transposed) {
    return transposed ? matrix.transposed() : matrix;
  }

  static gemm::Matrix<const float> matrix_of(const Tensor& tensor) {
    return {tensor.span<float>().data(), tensor.extents()[0], tensor.extents()[1]};
  }

  /// A plain bias is added in registers. Any other addend is first spread over the result.
  gemm::Epilogue<float> epilogue_for(const Tensor& addend, const gemm::Matrix<float>& result) const {
    if (!addend || op_.beta == 0) return {.alpha = op_.alpha};
    const std::span values = addend.span<float>();
    const std::int64_t columns = addend.rank() > 0 ? addend.extents().back() : 1;
    const std::int64_t rows = addend.rank() > 1 ? addend.extents().front() : 1;
    if (op_.beta == 1 && rows == 1 && columns == result.columns)
      return {.alpha = op_.alpha, .column_bias = values};
    const gemm::Matrix<const float> spread{values.data(), rows, columns, rows == 1 ? 0 : columns,
                                           columns == 1 ? 0 : 1};
    for (std::int64_t i = 0; i < result.rows; ++i) {
      for (std::int64_t j = 0; j < result.columns; ++j) result(i, j) = spread(i, j);
    }
    return {.alpha = op_.alpha, .beta = op_.beta};
  }

  op::Gemm op_;
  std::optional<gemm::PackedB<float>> packed_;
};

}  // namespace graft::detail
