#pragma once

#include <graft/toolkit/convert.hpp>
#include <graft/toolkit/detail/check.hpp>
#include <graft/toolkit/detail/conversion/converter.hpp>
#include <graft/toolkit/detail/conversion/detach.hpp>
#include <graft/toolkit/detail/conversion/image_inputs.hpp>
#include <graft/toolkit/usage_error.hpp>

namespace graft {
namespace detail::toolkit {

/// From 21 on, ONNX Runtime trips over some quantised models, so that is kept for those that need it.
inline int opset_for(const Model& model, const ConvertOptions& options) {
  const int least = options.weights == WeightType::int4 ? 21 : options.weights == WeightType::int8 ? 13 : 0;
  if (options.opset && *options.opset < least) fail("such weights need opset ", least, " or later");
  if (options.opset) return *options.opset;
  if (is_onnx(model)) return std::max(model.format().version(), least);
  int opset = std::max(20, least);
  const Target newer = onnx::detail::target_for(FormatTables::of({}).for_onnx(), 21);
  for_each_node(model.graph(), [&](Node node) {
    if (node.is<op::DequantizeLinear>() && newer.first_version(node) == 21) opset = 21;
  });
  return opset;
}

inline Target target_named(std::string_view format, int opset, Extension extension) {
  const FormatTables& tables = FormatTables::of(extension);
  if (format == "onnx") return onnx::detail::target_for(tables.for_onnx(), opset);
  if (format == "openvino")
    return openvino::detail::target_for(tables.for_openvino(), openvino::newest_opset, true);
  if (!is_tflite_or_circle(format))
    fail("there is no format ", quote(format), ", only onnx, tflite, circle and openvino");
  return tflite::detail::make_target(format == "circle" ? tflite::Format::circle : tflite::Format::tflite,
                                     tables.for_tflite());
}

/// Nothing unless it quantises some reals that it computes.
template <class = void>
std::optional<Model> without_rounding(const Model& source) try {
  std::vector<std::string> warnings;
  Model model = Detacher(warnings).detach(source);
  adopt_linear_levels(model);
  GraphRewrite<legal::QLinearAsDequantized>().run(model);
  bool rounds = false;
  for_each_node(model.graph(), [&](Node node) {
    rounds = rounds || (node.is<op::QuantizeLinear>() && !node.input(0).is<Constant>());
  });
  Fixpoint<GraphRewrite<legal::DequantizeEarlier>>().run(model);
  GraphRewrite<legal::LevelsAsBounds>().run(model);
  return rounds ? std::optional(std::move(model)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

template <class = void>
class ConversionJob {
 public:
  ConversionJob(const Model& source, std::string_view format, const ConvertOptions& options,
                Extension extension)
      : source_(clone(source)), format_(format), options_(options), extension_(extension) {}

  Conversion run() {
    if (options_.opset && format_ != "onnx") throw UsageError("only an ONNX model has an opset");
    if (options_.opset && (*options_.opset < 7 || *options_.opset > onnx::newest_opset))
      throw UsageError(cat("the opset must be from 7 to ", onnx::newest_opset, ", not ", *options_.opset));
    onnx::inline_functions(source_);
    result_.report = reshape_inputs(source_, options_.input_shapes);
    if (options_.image_inputs) lay_out_image_inputs(source_, *options_.image_inputs);
    const bool shrinks = options_.weights != WeightType::unchanged;
    // The check is of the conversion alone, and the error is that of the weights alone.
    if (options_.check) result_.check = checked(converted(WeightType::unchanged));
    if (!options_.check || shrinks) result_.model = converted(options_.weights);
    if (shrinks) measure_error();
    return std::move(result_);
  }

 private:
  Model converted(WeightType weights) {
    result_.warnings.clear();
    const bool is_tflite = is_tflite_or_circle(format_);
    const bool is_foreign = is_tflite ? !has_subgraphs(source_) : source_.format().format() != format_;
    Detacher detacher(result_.warnings, format_ == "onnx");
    Model model = is_foreign ? detacher.detach(source_) : clone(source_);
    has_state_ = detacher.has_state();
    const int opset = format_ == "onnx" ? opset_for(model, options_) : 0;
    if (is_onnx(model) && opset > model.format().version())
      onnx::detail::raise(model, opset, FormatTables::of(extension_).for_onnx());
    const bool keeps_target = !is_foreign && format_ == "openvino";
    const Converter converter(keeps_target ? model.format() : target_named(format_, opset, extension_),
                              is_foreign, extension_, result_.report);
    WeightSavings savings;
    const auto convert_graph = [&] {
      passes::detail::ProvenNames names(model.graph());
      if (is_onnx(source_)) names.prove();
      converter.restate(model);
      if (weights != WeightType::unchanged) {
        WeightShrinker(weights, format_, false).shrink(model, savings);
      } else if (detacher.has_widened()) {
        WeightShrinker(WeightType::f16, format_, true).shrink(model, savings);
      }
      converter.finish(model);
      if (format_ == "onnx") names.restore();
    };
    convert_graph();
    if (is_tflite && !is_foreign)
      for_each_other_subgraph(model, tflite::entry_subgraphs(model), extension_, convert_graph);
    if (weights != WeightType::unchanged) result_.weights = savings;
    return model;
  }

  ModelComparison compared(const Model& first, const Model& second, std::optional<double> tolerance) const {
    return compare(first, second,
                   {.inputs = options_.check_inputs, .tolerance = tolerance, .progress = options_.progress},
                   extension_);
  }

  Model with_state_as_written() const {
    std::vector<std::string> warnings;
    return has_state_ ? Detacher(warnings, format_ == "onnx").detach(source_) : clone(source_);
  }

  ModelComparison checked(Model model) {
    const Model written = written_and_read_back(model, extension_);
    const Model source = with_state_as_written();
    const std::optional<Model> first = without_rounding(source),
                               second = first ? without_rounding(written) : std::nullopt;
    // Bounds and biases have been rounded to the format's own numbers.
    ModelComparison check = second ? compared(*first, *second, 1e-3) : compared(source, written, {});
    if (second) check.message += ", with no rounding between quantised layers";
    if (!check.agree()) throw CheckError(check.verdict == testing::Verdict::different, check.message);
    result_.model = std::move(model);
    return check;
  }

  void measure_error() {
    const ModelComparison comparison =
        compared(with_state_as_written(), written_and_read_back(result_.model, extension_),
                 std::numeric_limits<double>::max());
    if (comparison.compared_any) result_.weights->error = comparison.largest_difference;
  }

  Model source_;
  std::string_view format_;
  const ConvertOptions& options_;
  Extension extension_;
  Conversion result_;
  bool has_state_ = false;
};

}  // namespace detail::toolkit

template <class>
Conversion convert(const Model& source, std::string_view format, const ConvertOptions& options,
                   Extension extension) {
  Conversion result = detail::toolkit::ConversionJob<>(source, format, options, extension).run();
  if (result.check && result.check->verdict != testing::Verdict::same)
    result.warnings.push_back("the check is incomplete: " + result.check->message);
  return result;
}

template <class>
Conversion convert(const std::filesystem::path& from, const std::filesystem::path& to,
                   const ConvertOptions& options, Extension extension) {
  const std::string_view format = format_of(to);
  Conversion result = convert(load(from, extension), format, options, extension);
  save(result.model, to, extension);
  return result;
}

}  // namespace graft
