#pragma once

// The one description of each operator's options. Reading, writing, recipe fields, cooking and uncooking all
// follow it.

#include <graft/formats/tflite/detail/field.hpp>

namespace graft::tflite::detail::options {

inline constexpr Bits valid_padding = 1;
inline constexpr Bits int32_type = 2;
inline constexpr Bits int64_type = 4;

inline constexpr Field activation =
    keyword("fused_activation_function", Names::activation).in_recipes("activation");
inline constexpr Field padding = keyword("padding", Names::padding).recipe_default(valid_padding);
inline constexpr Field stride_w = int32("stride_w").recipe_default(1);
inline constexpr Field stride_h = int32("stride_h").recipe_default(1);

inline constexpr Field conv_2d[] = {padding,
                                    stride_w,
                                    stride_h,
                                    activation,
                                    int32("dilation_w_factor", 1),
                                    int32("dilation_h_factor", 1),
                                    keyword("quantized_bias_type", Names::tensor_type).extension()};
inline constexpr Field depthwise_conv_2d[] = {padding,
                                              stride_w,
                                              stride_h,
                                              int32("depth_multiplier").recipe_default(1),
                                              activation,
                                              int32("dilation_w_factor", 1),
                                              int32("dilation_h_factor", 1)};
inline constexpr Field concat_embeddings[] = {int32("num_channels"),
                                              int32("num_columns_per_channel").vector(),
                                              int32("embedding_dim_per_channel").vector()};
inline constexpr Field lsh_projection[] = {int8("type")};
inline constexpr Field pool_2d[] = {padding,
                                    stride_w,
                                    stride_h,
                                    int32("filter_width").recipe_default(1),
                                    int32("filter_height").recipe_default(1),
                                    activation};
inline constexpr Field svdf[] = {int32("rank"), activation, boolean("asymmetric_quantize_inputs")};
inline constexpr Field rnn[] = {activation, boolean("asymmetric_quantize_inputs")};
inline constexpr Field fully_connected[] = {activation,
                                            int8("weights_format").extension(),
                                            boolean("keep_num_dims"),
                                            boolean("asymmetric_quantize_inputs").extension(),
                                            keyword("quantized_bias_type", Names::tensor_type).extension(),
                                            uint8("quant_spec").vector().extension()};
inline constexpr Field softmax[] = {float32("beta")};
inline constexpr Field concatenation[] = {int32("axis"), activation};
inline constexpr Field add[] = {activation, boolean("pot_scale_int16", 1).extension()};
inline constexpr Field l2_norm[] = {activation};
inline constexpr Field local_response_normalization[] = {
    int32("radius").recipe_default(5), float32("bias").recipe_default(bits_of(1.0F)),
    float32("alpha").recipe_default(bits_of(1.0F)), float32("beta").recipe_default(bits_of(0.5F))};
inline constexpr Field lstm[] = {activation, float32("cell_clip"), float32("proj_clip"), int8("kernel_type"),
                                 boolean("asymmetric_quantize_inputs")};
inline constexpr Field resize_bilinear[] = {int32("new_height").retired(), int32("new_width").retired(),
                                            boolean("align_corners"), boolean("half_pixel_centers")};
inline constexpr Field call[] = {uint32("subgraph")};
inline constexpr Field reshape[] = {int32("new_shape").vector()};
inline constexpr Field skip_gram[] = {int32("ngram_size"), int32("max_skip_size"),
                                      boolean("include_all_ngrams")};
inline constexpr Field space_to_depth[] = {int32("block_size")};
inline constexpr Field embedding_lookup_sparse[] = {int8("combiner")};
inline constexpr Field mul[] = {activation};
inline constexpr Field gather[] = {int32("axis"), int32("batch_dims").extension()};
inline constexpr Field reducer[] = {boolean("keep_dims")};
inline constexpr Field sub[] = {activation, boolean("pot_scale_int16", 1).extension()};
inline constexpr Field divide[] = {activation};
inline constexpr Field squeeze[] = {int32("squeeze_dims").vector().in_recipes("squeeze_dim")};
inline constexpr Field sequence_rnn[] = {boolean("time_major"), activation,
                                         boolean("asymmetric_quantize_inputs")};
inline constexpr Field strided_slice[] = {int32("begin_mask"),       int32("end_mask"),
                                          int32("ellipsis_mask"),    int32("new_axis_mask"),
                                          int32("shrink_axis_mask"), boolean("offset").extension()};
inline constexpr Field split[] = {int32("num_splits")};
inline constexpr Field cast[] = {keyword("in_data_type", Names::tensor_type),
                                 keyword("out_data_type", Names::tensor_type)};
inline constexpr Field arg_max[] = {keyword("output_type", Names::tensor_type).recipe_default(int64_type)};
inline constexpr Field transpose_conv[] = {padding, stride_w, stride_h, activation,
                                           keyword("quantized_bias_type", Names::tensor_type).extension()};
inline constexpr Field sparse_to_dense[] = {boolean("validate_indices").recipe_default(1)};
inline constexpr Field shape[] = {keyword("out_type", Names::tensor_type).recipe_default(int32_type)};
inline constexpr Field arg_min[] = {keyword("output_type", Names::tensor_type).recipe_default(int64_type)};
inline constexpr Field fake_quant[] = {float32("min"), float32("max"), int32("num_bits"),
                                       boolean("narrow_range")};
inline constexpr Field pack[] = {int32("values_count"), int32("axis")};
inline constexpr Field one_hot[] = {int32("axis").recipe_default(-1)};
inline constexpr Field unpack[] = {int32("num"), int32("axis")};
inline constexpr Field bidirectional_sequence_lstm[] = {activation,
                                                        float32("cell_clip"),
                                                        float32("proj_clip"),
                                                        boolean("merge_outputs"),
                                                        boolean("time_major", 1),
                                                        boolean("asymmetric_quantize_inputs")};
inline constexpr Field bidirectional_sequence_rnn[] = {
    boolean("time_major"), activation, boolean("merge_outputs"), boolean("asymmetric_quantize_inputs")};
inline constexpr Field unidirectional_sequence_lstm[] = {activation,
                                                         float32("cell_clip"),
                                                         float32("proj_clip"),
                                                         boolean("time_major"),
                                                         boolean("asymmetric_quantize_inputs"),
                                                         boolean("diagonal_recurrent_tensors").extension()};
inline constexpr Field resize_nearest_neighbor[] = {boolean("align_corners"),
                                                    boolean("half_pixel_centers").extension()};
inline constexpr Field leaky_relu[] = {float32("alpha").recipe_default(bits_of(0.2F))};
inline constexpr Field mirror_pad[] = {keyword("mode", Names::mirror_mode)};
inline constexpr Field split_v[] = {int32("num_splits")};
inline constexpr Field unique[] = {keyword("idx_out_type", Names::tensor_type, int32_type)};
inline constexpr Field reverse_sequence[] = {int32("seq_dim"), int32("batch_dim")};
inline constexpr Field if_else[] = {int32("then_subgraph_index"), int32("else_subgraph_index")};
inline constexpr Field while_loop[] = {int32("cond_subgraph_index"), int32("body_subgraph_index")};
inline constexpr Field depth_to_space[] = {int32("block_size")};
inline constexpr Field batch_mat_mul[] = {boolean("adj_x").in_circle_recipes("adjoint_lhs"),
                                          boolean("adj_y").in_circle_recipes("adjoint_rhs"),
                                          boolean("asymmetric_quantize_inputs").extension()};
inline constexpr Field cumsum[] = {boolean("exclusive"), boolean("reverse")};
inline constexpr Field call_once[] = {int32("init_subgraph_index")};
inline constexpr Field conv_3d[] = {padding,
                                    int32("stride_d"),
                                    stride_w,
                                    stride_h,
                                    activation,
                                    int32("dilation_d_factor", 1),
                                    int32("dilation_w_factor", 1),
                                    int32("dilation_h_factor", 1)};
inline constexpr Field hashtable[] = {int32("table_id"), keyword("key_dtype", Names::tensor_type),
                                      keyword("value_dtype", Names::tensor_type)};
inline constexpr Field var_handle[] = {string("container"), string("shared_name")};
inline constexpr Field random[] = {int64("seed"), int64("seed2")};
inline constexpr Field bucketize[] = {float32("boundaries").vector()};
inline constexpr Field gelu[] = {boolean("approximate")};
inline constexpr Field run_model[] = {string("location"), string("signature")};
inline constexpr Field rope[] = {int32("mode")};
inline constexpr Field rms_norm[] = {float32("epsilon").recipe_default(bits_of(1e-06F))};
inline constexpr Field gru[] = {activation, boolean("return_sequences"), boolean("time_major")};
inline constexpr Field bcq_gather[] = {int32("input_hidden_size"), int32("axis")};
inline constexpr Field bcq_fully_connected[] = {int32("weights_hidden_size"), activation};
inline constexpr Field instance_norm[] = {float32("epsilon").recipe_default(bits_of(1e-05F)), activation};

}  // namespace graft::tflite::detail::options
