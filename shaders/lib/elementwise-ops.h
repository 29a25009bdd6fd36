/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The ids of a neural network's elementwise operations. Both C and GLSL include this file.
 *
 * alpha and beta are the two scalar parameters that a unary op may have.
 */
#ifndef VKF_ELEMENTWISE_OPS_H
#define VKF_ELEMENTWISE_OPS_H

#define VKF_OP_IDENTITY 0
#define VKF_OP_LEAKY 1 /* alpha is the slope below zero */
#define VKF_OP_CLIP 2 /* clamps to alpha..beta */
#define VKF_OP_SIGMOID 3
#define VKF_OP_SILU 4
#define VKF_OP_HARD_SIGMOID 5 /* clamp (alpha * x + beta, 0, 1) */
#define VKF_OP_HARD_SWISH 6 /* x * clamp (alpha * x + beta, 0, 1) */
#define VKF_OP_TANH 7
#define VKF_OP_ELU 8 /* beta * (x < 0 ? alpha * (exp (x) - 1) : x) */
#define VKF_OP_CELU 9
#define VKF_OP_SOFTPLUS 10
#define VKF_OP_SOFTSIGN 11
#define VKF_OP_MISH 12
#define VKF_OP_GELU 13
#define VKF_OP_GELU_TANH 14
#define VKF_OP_ERF 15
#define VKF_OP_EXP 16
#define VKF_OP_LOG 17
#define VKF_OP_SQRT 18
#define VKF_OP_ABS 19
#define VKF_OP_RECIPROCAL 20
#define VKF_OP_FLOOR 21
#define VKF_OP_CEIL 22
#define VKF_OP_SWISH 23 /* x * sigmoid (alpha * x); VKF_OP_SILU is the case alpha = 1 */

#define VKF_OP_FIRST_BINARY 32
#define VKF_OP_ADD 32
#define VKF_OP_SUB 33
#define VKF_OP_MUL 34
#define VKF_OP_DIV 35
#define VKF_OP_POW 36
#define VKF_OP_MIN 37
#define VKF_OP_MAX 38
#define VKF_OP_PRELU 39
#define VKF_OP_KEEP_IF 40 /* y != 0 ? x : 0 */
/* The results of these are 1 for true and 0 for false. */
#define VKF_OP_EQUAL 41
#define VKF_OP_LESS 42
#define VKF_OP_GREATER 43
#define VKF_OP_SPAN_GATE 44 /* (x + y) * (sigmoid (x) - 0.5), the attention of the model SPAN */

#endif
