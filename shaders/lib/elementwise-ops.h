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
#define VKF_OP_TRUNCATE 24
#define VKF_OP_SIN 25
#define VKF_OP_COS 26
#define VKF_OP_IS_NAN 27 /* 1 for NaN, and otherwise 0 */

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
#define VKF_OP_SPAN_GATE 41 /* (x + y) * (sigmoid (x) - 0.5), the attention of the model SPAN */
/* The shaders implement these three only for integers, and take a divisor of 0 as 1. */
#define VKF_OP_QUOTIENT 42 /* x / y, truncated towards zero */
#define VKF_OP_MOD 43 /* the remainder with the sign of y */
#define VKF_OP_FMOD 44 /* the remainder with the sign of x */
/* The results of all further ops are 1 for true and 0 for false. */
#define VKF_OP_FIRST_BOOLEAN 45
#define VKF_OP_EQUAL 45
#define VKF_OP_LESS 46
#define VKF_OP_GREATER 47
#define VKF_OP_LESS_OR_EQUAL 48
#define VKF_OP_GREATER_OR_EQUAL 49
#define VKF_OP_AND 50
#define VKF_OP_OR 51
#define VKF_OP_NOT_EQUAL 52 /* for operands that are 0 or 1, this is Xor */

#endif
