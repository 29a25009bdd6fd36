// SPDX-License-Identifier: LGPL-2.1-or-later
// The cooperative matrix types that the shaders share, and the layout of a convolution's weights.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require

#define HAS_FLOAT16
#include "layer.glsl"

layout (constant_id = VKF_LAYER_SPEC_M) const uint M = 16;
layout (constant_id = VKF_LAYER_SPEC_N) const uint N = 16;
layout (constant_id = VKF_LAYER_SPEC_K) const uint K = 16;
layout (constant_id = VKF_LAYER_SPEC_SUBGROUP_SIZE) const uint SUBGROUP_SIZE = 32;

#define THREAD (gl_SubgroupID * SUBGROUP_SIZE + gl_SubgroupInvocationID)

#define Inputs coopmat<float16_t, gl_ScopeSubgroup, M, K, gl_MatrixUseA>
#define Weights coopmat<float16_t, gl_ScopeSubgroup, K, N, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
// A shader may use this type only if the device has a float16 accumulator.
#define HalfSums coopmat<float16_t, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>

// The size of one weight matrix, in uvec4s.
const uint WEIGHTS_SIZE = K * N / VKF_LANES;

// True if each invocation holds exactly one uvec4 (8 float16 elements) of a weight matrix. Then
// pack.comp rewrites the matrix in memory, so that uvec4 number i has the elements of invocation i.
#define IS_PACKED(weights) (WEIGHTS_SIZE == SUBGROUP_SIZE && weights.length () == VKF_LANES)

// Loads weight matrix `index` from the layout that the host writes: K x N, column-major.
Weights
load_unpacked (uint index)
{
  Weights weights;
  coopMatLoad (weights, Words4 (args.weights).data, index * WEIGHTS_SIZE, K / VKF_LANES,
      gl_CooperativeMatrixLayoutColumnMajor);
  return weights;
}

// Loads weight matrix `first` + `n` after pack.comp has run. `n` should be a constant.
Weights
load_weights (uint first, uint n)
{
  Weights weights;

  if (!IS_PACKED (weights))
    return load_unpacked (first + n);

  uvec2 own = advance (args.weights, 16 * (first * WEIGHTS_SIZE + gl_SubgroupInvocationID));
  uvec4 words = Words4 (own).data[n * WEIGHTS_SIZE];
  UNROLL (i, 4) {
    f16vec2 pair = unpackFloat2x16 (words[i]);
    weights[2 * i] = pair.x;
    weights[2 * i + 1] = pair.y;
  }
  return weights;
}
