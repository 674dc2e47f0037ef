#pragma once

// Options that came after the first union ran out of tags, mostly StableHLO's.

#include <graft/formats/tflite/detail/field.hpp>

namespace graft::tflite::detail::options {

inline constexpr Field stablehlo_concatenate[] = {int64("dimension")};
inline constexpr Field stablehlo_broadcast_in_dim[] = {int64("broadcast_dimensions").vector()};
inline constexpr Field stablehlo_slice[] = {int64("start_indices").vector(), int64("limit_indices").vector(),
                                            int64("strides").vector()};
inline constexpr Field stablehlo_convolution[] = {int64("window_strides").vector(),
                                                  int64("padding").vector(),
                                                  int64("lhs_dilation").vector(),
                                                  int64("rhs_dilation").vector(),
                                                  boolean("window_reversal").vector(),
                                                  int64("input_batch_dimension"),
                                                  int64("input_feature_dimension"),
                                                  int64("input_spatial_dimensions").vector(),
                                                  int64("kernel_input_feature_dimension"),
                                                  int64("kernel_output_feature_dimension"),
                                                  int64("kernel_spatial_dimensions").vector(),
                                                  int64("output_batch_dimension"),
                                                  int64("output_feature_dimension"),
                                                  int64("output_spatial_dimensions").vector(),
                                                  int64("feature_group_count"),
                                                  int64("batch_group_count"),
                                                  uint32("precision_config").vector()};
inline constexpr Field stablehlo_custom_call[] = {string("call_target_name"),
                                                  boolean("has_side_effect"),
                                                  string("backend_config"),
                                                  int32("api_version"),
                                                  int32("called_computations").vector(),
                                                  uint8("custom_attributes").vector()};
inline constexpr Field stablehlo_reduce[] = {int64("dimensions").vector(), int32("body_subgraph_index")};
inline constexpr Field stablehlo_scatter[] = {boolean("indices_are_sorted"),
                                              int64("update_window_dims").vector(),
                                              int64("inserted_window_dims").vector(),
                                              int64("scatter_dims_to_operand_dims").vector(),
                                              int64("index_vector_dim"),
                                              boolean("unique_indices"),
                                              int32("update_computation_subgraph_index")};
inline constexpr Field stablehlo_compare[] = {uint32("comparison_direction"), uint32("compare_type")};
inline constexpr Field stablehlo_dynamic_slice[] = {int64("slice_sizes").vector()};
inline constexpr Field stablehlo_pad[] = {int64("edge_padding_low").vector(),
                                          int64("edge_padding_high").vector(),
                                          int64("interior_padding").vector()};
inline constexpr Field stablehlo_iota[] = {int64("iota_dimension")};
inline constexpr Field stablehlo_dot_general[] = {
    int64("lhs_batching_dimensions").vector(), int64("rhs_batching_dimensions").vector(),
    int64("lhs_contracting_dimensions").vector(), int64("rhs_contracting_dimensions").vector(),
    uint32("precision_config").vector()};
inline constexpr Field stablehlo_reduce_window[] = {
    int64("window_dimensions").vector(), int64("window_strides").vector(), int64("base_dilations").vector(),
    int64("window_dilations").vector(),  int64("padding").vector(),        int32("body_subgraph_index")};
inline constexpr Field stablehlo_sort[] = {int64("dimension"), boolean("is_stable"),
                                           int32("comparator_subgraph_index")};
inline constexpr Field stablehlo_while[] = {int32("cond_subgraph_index"), int32("body_subgraph_index")};
inline constexpr Field stablehlo_gather[] = {
    int64("offset_dims").vector(), int64("collapsed_slice_dims").vector(), int64("start_index_map").vector(),
    int64("index_vector_dim"),     int64("slice_sizes").vector(),          boolean("indices_are_sorted")};
inline constexpr Field stablehlo_transpose[] = {int64("permutation").vector()};
inline constexpr Field stablehlo_rng_bit_generator[] = {int8("algorithm")};
inline constexpr Field reduce_window[] = {int32("reduce_function")};
inline constexpr Field stablehlo_composite[] = {string("name"), int32("decomposition_subgraph_index"),
                                                uint8("composite_attributes").vector(),
                                                int8("composite_attributes_format"), int32("version")};
inline constexpr Field stablehlo_case[] = {int32("branch_subgraph_indices").vector()};

/// The BuiltinOptions2 union.
inline constexpr Schema second_union[] = {
    {1, "StablehloConcatenateOptions", stablehlo_concatenate},
    {2, "StablehloBroadcastInDimOptions", stablehlo_broadcast_in_dim},
    {3, "StablehloSliceOptions", stablehlo_slice},
    {4, "StablehloConvolutionOptions", stablehlo_convolution},
    {5, "StablehloCustomCallOptions", stablehlo_custom_call},
    {6, "StablehloReduceOptions", stablehlo_reduce},
    {7, "StablehloScatterOptions", stablehlo_scatter},
    {8, "StablehloCompareOptions", stablehlo_compare},
    {9, "StablehloDynamicSliceOptions", stablehlo_dynamic_slice},
    {10, "StablehloPadOptions", stablehlo_pad},
    {11, "StablehloIotaOptions", stablehlo_iota},
    {12, "StablehloDotGeneralOptions", stablehlo_dot_general},
    {13, "StablehloReduceWindowOptions", stablehlo_reduce_window},
    {14, "StablehloSortOptions", stablehlo_sort},
    {15, "StablehloWhileOptions", stablehlo_while},
    {16, "StablehloGatherOptions", stablehlo_gather},
    {17, "StablehloTransposeOptions", stablehlo_transpose},
    {18, "DilateOptions"},
    {19, "StablehloRngBitGeneratorOptions", stablehlo_rng_bit_generator},
    {20, "ReduceWindowOptions", reduce_window},
    {21, "StableHLOCompositeOptions", stablehlo_composite},
    {22, "StablehloShiftLeftOptions"},
    {23, "StablehloCaseOptions", stablehlo_case}};

}  // namespace graft::tflite::detail::options
