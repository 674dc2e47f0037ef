#pragma once

// The tables of a TFLite or Circle file, from the leaves up to the model.

#include <graft/formats/tflite/detail/more_options.hpp>
#include <graft/formats/tflite/detail/options.hpp>
#include <graft/formats/tflite/format.hpp>

namespace graft::tflite::detail::schema {

template <Format F>
constexpr Field either(const Field& in_tflite, const Field& in_circle) {
  return F == Format::tflite ? in_tflite : in_circle;
}

inline constexpr Field custom_quantization[] = {uint8("custom").vector().aligned(16)};
inline constexpr Field blockwise_quantization[] = {int32("scales"), int32("zero_points"), int32("block_size"),
                                                   int32("block_shape").vector()};
inline constexpr Field multi_axis_quantization[] = {
    int32("scales"), int32("zero_points"), int32("block_size"), int32("quantized_dimensions").vector()};
inline constexpr Field mx_quantization[] = {int32("axis")};
inline constexpr Schema tflite_details[] = {{1, "CustomQuantization", custom_quantization},
                                            {2, "BlockwiseQuantization", blockwise_quantization},
                                            {3, "MultiAxisQuantization", multi_axis_quantization}};
inline constexpr Schema circle_details[] = {{1, "CustomQuantization", custom_quantization},
                                            {2, "MXQuantization", mx_quantization},
                                            {3, "BlockwiseQuantization", blockwise_quantization}};

template <Format F>
inline constexpr Field quantization_fields[7] = {
    float32("min").vector(),     float32("max").vector(),
    float32("scale").vector(),   int64("zero_point").vector(),
    uint8("details_type"),       choice("details", F == Format::tflite ? tflite_details : circle_details),
    int32("quantized_dimension")};
template <Format F>
inline constexpr Schema quantization{"QuantizationParameters", quantization_fields<F>};

inline constexpr Field int32_vector[] = {int32("values").vector()};
inline constexpr Field uint16_vector[] = {uint16("values").vector()};
inline constexpr Field uint8_vector[] = {uint8("values").vector()};
inline constexpr Schema index_vectors[] = {
    {1, "Int32Vector", int32_vector}, {2, "Uint16Vector", uint16_vector}, {3, "Uint8Vector", uint8_vector}};

inline constexpr Field dimension_fields[] = {int8("format"),
                                             int32("dense_size"),
                                             uint8("array_segments_type"),
                                             choice("array_segments", index_vectors),
                                             uint8("array_indices_type"),
                                             choice("array_indices", index_vectors)};
inline constexpr Schema dimension{"DimensionMetadata", dimension_fields};

inline constexpr Field sparsity_fields[] = {int32("traversal_order").vector(), int32("block_map").vector(),
                                            table("dim_metadata", dimension).vector()};
inline constexpr Schema sparsity{"SparsityParameters", sparsity_fields};

inline constexpr Field variant_fields[] = {int32("shape").vector(), int8("type"), boolean("has_rank")};
inline constexpr Schema variant{"VariantSubType", variant_fields};

template <Format F>
inline constexpr Field tensor_fields[11] = {int32("shape").vector(),
                                            int8("type"),
                                            uint32("buffer"),
                                            string("name"),
                                            table("quantization", quantization<F>),
                                            boolean("is_variable"),
                                            table("sparsity", sparsity),
                                            int32("shape_signature").vector(),
                                            boolean("has_rank"),
                                            table("variant_tensors", variant).vector(),
                                            either<F>(uint32("external_buffer"), int8("compression_type"))};
template <Format F>
inline constexpr Schema tensor{"Tensor", tensor_fields<F>};

template <Format F>
inline constexpr Field operator_fields[14] = {
    uint32("opcode_index"),
    int32("inputs").vector(),
    int32("outputs").vector(),
    uint8("builtin_options_type"),
    choice("builtin_options", F == Format::tflite ? options::in_tflite : options::in_circle),
    uint8("custom_options").vector(),
    int8("custom_options_format"),
    boolean("mutating_variable_inputs").vector(),
    int32("intermediates").vector(),
    outside("large_custom_options_offset"),
    uint64("large_custom_options_size"),
    uint8("builtin_options_2_type"),
    choice("builtin_options_2", options::second_union),
    int32("debug_metadata_index", -1)};
template <Format F>
inline constexpr Schema operation{"Operator", operator_fields<F>};

template <Format F>
inline constexpr Field subgraph_fields[7] = {
    table("tensors", tensor<F>).vector(),
    int32("inputs").vector(),
    int32("outputs").vector(),
    table("operators", operation<F>).vector(),
    string("name"),
    either<F>(int32("debug_metadata_index", -1), int8("deprecated_data_format")),
    either<F>({}, int32("debug_metadata_index", -1))};
template <Format F>
inline constexpr Schema subgraph{"SubGraph", subgraph_fields<F>};

inline constexpr Field operator_code_fields[] = {int8("deprecated_builtin_code"), string("custom_code"),
                                                 int32("version", 1), int32("builtin_code")};
inline constexpr Schema operator_code{"OperatorCode", operator_code_fields};

inline constexpr Field buffer_fields[] = {uint8("data").vector().aligned(16), outside("offset"),
                                          uint64("size")};
inline constexpr Schema buffer{"Buffer", buffer_fields};

inline constexpr Field metadata_fields[] = {string("name"), uint32("buffer")};
inline constexpr Schema metadata{"Metadata", metadata_fields};

inline constexpr Field tensor_map_fields[] = {string("name"), uint32("tensor_index")};
inline constexpr Schema tensor_map{"TensorMap", tensor_map_fields};

inline constexpr Field signature_fields[] = {table("inputs", tensor_map).vector(),
                                             table("outputs", tensor_map).vector(), string("signature_key"),
                                             string("deprecated_tag"), uint32("subgraph_index")};
inline constexpr Schema signature{"SignatureDef", signature_fields};

inline constexpr Field external_group_fields[] = {string("name")};
inline constexpr Schema external_group{"ExternalBufferGroup", external_group_fields};

inline constexpr Field external_buffer_fields[] = {uint32("id"), uint32("group"), uint64("offset"),
                                                   uint64("length"), string("packing")};
inline constexpr Schema external_buffer{"ExternalBuffer", external_buffer_fields};

template <Format F>
inline constexpr Field model_fields[10] = {
    uint32("version"),
    table("operator_codes", operator_code).vector(),
    table("subgraphs", subgraph<F>).vector(),
    string("description"),
    table("buffers", buffer).vector(),
    int32("metadata_buffer").vector(),
    table("metadata", metadata).vector(),
    table("signature_defs", signature).vector(),
    either<F>(table("external_buffer_groups", external_group).vector(), {}),
    either<F>(table("external_buffers", external_buffer).vector(), {})};
inline constexpr Schema tflite_model{"Model", model_fields<Format::tflite>};
inline constexpr Schema circle_model{"Model", model_fields<Format::circle>};

}  // namespace graft::tflite::detail::schema
