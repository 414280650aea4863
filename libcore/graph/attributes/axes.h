// Primitives that are functions of axes.
#pragma once

#include "graph/field.h"
#include "graph/traits.h"
#include "kernels/normalization.h"

namespace circlet::prim {

// Over each axis where the node's shape has a 1 or nothing. With a second input, it sums their products.
struct Reduce {
  kernels::Reduction reduction = kernels::Reduction::Sum;

  Traits traits() const { return {.name = "reduce", .differentiable = {0}}; }
  Fields fields() const { return {{"function", reduction}}; }
};

struct CumulativeSum {
  int axis = 0;
  bool exclusive = false;  // an element is left out of its own sum
  bool reverse = false;

  Traits traits() const { return {.name = "cumulative sum", .differentiable = {0}}; }
  Fields fields() const { return {{"axis", axis}, {"exclusive", exclusive}, {"reverse", reverse}}; }
};

// The indexes of the first few elements along the last axis, in sorted order.
struct Ranking {
  bool largest_first = true;

  Traits traits() const { return {.name = "ranking"}; }
  Fields fields() const { return {{"first", largest_first ? "largest" : "smallest"}}; }
};

// Inputs: boxes [boxes, 4] and scores [rows, boxes]. For each row, the indexes of the best boxes that do not overlap.
struct Suppression {
  float least_score = 0;
  float most_overlap = 1;  // an intersection over union

  Traits traits() const { return {.name = "suppression"}; }
  Fields fields() const { return {{"score", least_score}, {"overlap", most_overlap}}; }
};

// Over the last axis.
struct Softmax {
  float beta = 1;

  Traits traits() const { return {.name = "softmax", .differentiable = {0}, .overwrites = {0}}; }
  Fields fields() const { return {{"beta", beta}}; }
};

// Inputs: the softmax's output, and its gradient.
struct SoftmaxGradient {
  float beta = 1;

  Traits traits() const { return {.name = "softmax gradient", .overwrites = {0, 1}}; }
  Fields fields() const { return {{"beta", beta}}; }
};

// Of each run of `norm.width` elements. Inputs: the values, and then any scale and offset, each as long as a row.
struct Normalize {
  kernels::Normalization norm;
  bool has_scale = false, has_offset = false;

  Traits traits() const {
    return {.name = "normalize", .differentiable = {0, 1, 2}, .overwrites = {0}, .fuses = Fuses::Everything};
  }
  Fields fields() const {
    return {{"width", norm.width}, {"centers", norm.centers}, {"epsilon", norm.epsilon},
            {"gain", norm.gain},   {"scale", has_scale},      {"offset", has_offset}};
  }
};

// The kernels::Moments of each row: [rows, 2].
struct RowMoments {
  kernels::Normalization norm;

  Traits traits() const { return {.name = "row moments"}; }
};

// Inputs: the gradient of a Normalize, the values that it read, their RowMoments, and any scale.
struct NormalizeGradient {
  kernels::Normalization norm;

  Traits traits() const { return {.name = "normalize gradient", .overwrites = {0, 1}, .fuses = Fuses::Everything}; }
};

// Of a Normalize's scale. Inputs: the first three of a NormalizeGradient.
struct ScaleGradient {
  kernels::Normalization norm;

  Traits traits() const { return {.name = "scale gradient"}; }
};

// The discrete Fourier transform of each row, unscaled in both directions. Complex numbers are pairs here.
struct Fourier {
  static constexpr Index least_real_length = 4;

  Index length = 0;       // a power of two, above 1
  bool of_reals = false;  // rows of reals have length / 2 + 1 frequencies
  bool is_inverse = false;

  Traits traits() const { return {.name = "fourier", .differentiable = is_inverse ? InputSet{} : InputSet{0}}; }
  Fields fields() const { return {{"length", length}, {"reals", of_reals}, {"inverse", is_inverse}}; }
};

}  // namespace circlet::prim
