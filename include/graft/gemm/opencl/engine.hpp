#pragma once

#include <concepts>
#include <cstdint>
#include <graft/gemm/opencl/choice.hpp>
#include <graft/gemm/opencl/detail/product.hpp>
#include <graft/gemm/opencl/device.hpp>
#include <graft/gemm/opencl/epilogue.hpp>
#include <graft/gemm/opencl/matrix.hpp>
#include <graft/gemm/opencl/packed.hpp>
#include <graft/mlgo/compile.hpp>
#include <optional>
#include <string>
#include <utility>

namespace graft::gemm::opencl {

/// How an Engine works. It gains only trailing fields with defaults.
struct Options {
  /// Picks the family and the config. The built-in choice stands in where it cannot.
  std::optional<mlgo::Table> table{};
  /// The device whose trees to use. By default, `Device::table_name()`.
  std::string table_name{};
  /// Every product gets this config, whatever the table says, or else an Error that says why it cannot.
  std::optional<Config> config{};
  /// f16 products sum in f32, as they do by default, even if `sum_in_f16` is set.
  bool sum_in_f32 = false;
  /// Where the device has `cl_khr_fp16`, f16 products sum runs of up to 32 steps in f16, except in the
  /// `work_group` family. That may be faster, but a run that passes 65504 becomes infinite.
  bool sum_in_f16 = false;
};

namespace detail {

/// An Engine of T takes operands of its own type, or for bytes, of either signedness.
template <class U, class T>
concept OperandOf = std::same_as<U, T> || (Quantized<U> && Quantized<T>);

}  // namespace detail

/// Multiplies matrices of T, which is float, Half, std::uint8_t or std::int8_t. It is cheap to make, since
/// programs are the device's, and several threads may use one at once. Misuse throws an Error.
///
/// Each operand is checked against its buffer's size and context before anything is enqueued. A failed OpenCL
/// call throws an Error, with or without `CL_HPP_ENABLE_EXCEPTIONS`, and a failed build a BuildError. f16 is
/// only a storage type unless `Options::sum_in_f16` is set. Bytes are requantised bit for bit as on a CPU,
/// and both kinds use a table's `qasymm8` trees. The kernels keep to the embedded profile: they have at most
/// 256 bytes of arguments, and no 64-bit integers unless a buffer has 2 GB or more.
template <class T>
class Engine {
  static_assert(std::same_as<T, float> || std::same_as<T, Half> || Quantized<T>,
                "there are no kernels for T");

 public:
  /// Without a table in `options`, it makes a built-in choice that suits the kind of device. A GPU with local
  /// memory of its own gets `work_group` with 4x4 or 8x8 tiles, and another, such as a Mali, a 4x4x4 tile.
  /// Neither has been measured on a GPU.
  explicit Engine(const Device& device = {}, Options options = {})
      : device_(device),
        sums_in_half_(std::same_as<T, Half> && queue().capabilities().has_fp16 && options.sum_in_f16 &&
                      !options.sum_in_f32),
        selector_(queue().capabilities(), detail::element_of<T>.data_type, std::move(options.table),
                  options.table_name, options.config) {}

  /// A table in `options` takes the place of the compiled one.
  template <FixedString Source, mlgo::Mode Mode>
  Engine(const Device& device, mlgo::CompiledTable<Source, Mode> table, Options options = {})
      : Engine(device, or_table(std::move(options), table.view())) {}

  const Device& device() const { return device_; }

  /// The kernel that dense row-major matrices of these sizes get, without multiplying.
  Choice choose(const Sizes& sizes) const { return selector_.select(sizes, {sizes.batch}); }

  /// Why `config` cannot run a product of these sizes here. Empty if it can. It builds nothing.
  std::string why_unusable(const Config& config, const Sizes& sizes) const {
    return selector_.why_unusable(config, sizes);
  }

  /// Enqueues the packing of a constant B. That fixes the kernel, as one that suits an A of about
  /// `expected_rows`, but it serves any number of rows. Finish the queue before using the result on another
  /// queue.
  template <detail::OperandOf<T> B = T>
  PackedB<B> pack_b(const Matrix<B>& b, Index expected_rows) const {
    const detail::View source = checked("B", b);
    if (expected_rows < 1) detail::fail("the expected rows must be at least 1, not ", expected_rows);
    Choice choice = selector_.select({expected_rows, b.columns, b.rows, b.batch}, {b.batch, true});
    const auto lock = queue().lock();
    detail::Input input = detail::pack(queue(), detail::packing_of_b(source, sizeof(T), choice.config));
    return {{.rows = b.rows, .columns = b.columns, .batch = b.batch}, std::move(choice), std::move(input)};
  }

  /// Enqueues C = A * B, then the epilogue, and does not wait. `b` is a Matrix or a PackedB. Each size may be
  /// from 0 to 2^30, and C must not overlap an input. Returns the kernel that it used.
  template <detail::OperandOf<T> A = T, detail::OperandOf<T> B = T, template <class> class Operand = Matrix>
  Choice multiply(const Matrix<A>& a, const Operand<B>& b, const Matrix<T>& c,
                  const EpilogueOf<T>& epilogue = {}) const {
    return run(a, b, c, epilogue);
  }

  /// For bytes: C is the 32-bit sums, with the zero points of A and B and the biases applied.
  template <Quantized A = T, Quantized B = T, template <class> class Operand = Matrix>
    requires Quantized<T>
  Choice multiply_to_sums(const Matrix<A>& a, const Operand<B>& b, const Matrix<std::int32_t>& c,
                          const Requantization& epilogue = {}) const {
    return run(a, b, c, epilogue);
  }

 private:
  static Options or_table(Options options, const mlgo::TableView& compiled) {
    if (!options.table) options.table = mlgo::Table(compiled, nullptr);
    return options;
  }

  detail::Queue& queue() const { return detail::queue_of(device_); }

  template <class Stored>
  detail::View checked(const char* name, const Matrix<Stored>& matrix) const {
    detail::View view = detail::view_of(matrix);
    detail::check_fits(name, view, sizeof(Stored), device_.context());
    return view;
  }

  template <class A, class B, class C>
  Choice run(const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c,
             const EpilogueOf<T>& epilogue) const {
    detail::Product product = product_of<B>(a, checked("B", b), c);
    product.choice = selector_.select(product.sizes, {b.batch, false, b.column_stride == 1});
    enqueue<A, B, C>(product, epilogue);
    return product.choice;
  }

  template <class A, class B, class C>
  Choice run(const Matrix<A>& a, const PackedB<B>& b, const Matrix<C>& c,
             const EpilogueOf<T>& epilogue) const {
    detail::check_context("B", b.input_.memory, device_.context());
    detail::Product product = product_of<B>(a, b.shape_, c);
    product.choice = b.choice_;
    product.choice.config = detail::clamp_to(b.choice_.config, {a.rows, b.columns(), b.rows(), b.batch()});
    product.choice.parts = detail::parts_of(queue().capabilities(), product.choice.config, product.sizes);
    product.packed_b = &b.input_;
    enqueue<A, B, C>(product, epilogue);
    return product.choice;
  }

  template <class B, class A, class C>
  detail::Product product_of(const Matrix<A>& a, const detail::View& b, const Matrix<C>& c) const {
    const detail::Arithmetic arithmetic{detail::element_of<A>, detail::element_of<B>, detail::element_of<C>,
                                        sums_in_half_};
    detail::Product product{arithmetic, {}, {}, checked("A", a), b, checked("C", c)};
    product.sizes = gemm::detail::sizes_of_product(detail::shape_of(product.a), detail::shape_of(b));
    gemm::detail::check_result(detail::shape_of(product.c), product.sizes);
    return product;
  }

  template <class A, class B, class C>
  void enqueue(const detail::Product& product, const EpilogueOf<T>& epilogue) const {
    const cl::Context& context = device_.context();
    if constexpr (Quantized<T>) {
      detail::enqueue(queue(), product,
                      detail::quantized_arguments<A, B, C>(epilogue, product.sizes, context));
    } else {
      detail::enqueue(queue(), product, detail::float_arguments(epilogue, product.sizes, context));
    }
  }

  Device device_;
  bool sums_in_half_;
  detail::Selector selector_;
};

}  // namespace graft::gemm::opencl
