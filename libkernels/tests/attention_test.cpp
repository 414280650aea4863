// Attention against plain loops in double, in which every product meets every NaN.
#include "kernels/attention.h"

#include <algorithm>
#include <limits>

#include "kernel_test.h"

namespace circlet::kernels::test {
namespace {

using Masking = Attention::Masking;
constexpr float closed_score = -std::numeric_limits<float>::infinity();

struct Head {
  Attention shape;
  std::vector<float> q, k, v, mask, dy;

  // k is stored with its keys last.
  Head(std::mt19937& random, Index queries, Index keys, Index depth, Index value_depth)
      : shape{queries, keys, depth, value_depth, depth, keys, value_depth, {1, keys}, {value_depth, 1}, 0.5F},
        q(random_floats(random, queries * depth)),
        k(random_floats(random, keys * depth)),
        v(random_floats(random, keys * value_depth)),
        dy(random_floats(random, queries * value_depth)) {}

  template <class IsOpen>
  void set_mask(Masking masking, float fill, IsOpen is_open) {
    shape.masking = masking;
    shape.fill = fill;
    mask.clear();
    for (Index i = 0; i < shape.queries * shape.keys; ++i) {
      const bool open = is_open(i / shape.keys, i % shape.keys);
      if (masking == Masking::Adds) {
        mask.push_back(open ? 0.25F * static_cast<float>(i % 3) : fill);
      } else {
        mask.push_back(open == (masking == Masking::KeepsWhereSet) ? 1 : 0);
      }
    }
  }

  bool is_filled(Index query, Index key) const {
    if (shape.masking == Masking::None || shape.masking == Masking::Adds) return false;
    return (mask[query * shape.mask_stride + key] == 0) == (shape.masking == Masking::KeepsWhereSet);
  }

  std::vector<double> weights_of(Index query) const {
    std::vector<double> weights(shape.keys);
    double peak = std::numeric_limits<float>::lowest(), sum = 0;
    for (Index j = 0; j < shape.keys; ++j) {
      double& score = weights[j];
      for (Index d = 0; d < shape.depth; ++d) score += shape.scale * q[query * shape.depth + d] * k[d * shape.keys + j];
      if (shape.masking == Masking::Adds) score = static_cast<float>(score + mask[query * shape.mask_stride + j]);
      if (is_filled(query, j)) score = shape.fill;
      peak = std::max(peak, score);
    }
    for (double& weight : weights) sum += weight = std::exp(weight - peak);
    for (double& weight : weights) weight *= sum == 0 ? 0 : 1 / sum;
    return weights;
  }
};

struct HeadResults {
  std::vector<double> out, dq, dk, dv;

  explicit HeadResults(const Head& h) : out(h.dy.size()), dq(h.q.size()), dk(h.k.size()), dv(h.v.size()) {
    const Index keys = h.shape.keys, depth = h.shape.depth, width = h.shape.value_depth;
    for (Index i = 0; i < h.shape.queries; ++i) {
      const std::vector<double> weights = h.weights_of(i);
      std::vector<double> slopes(keys);
      double mean = 0;
      for (Index j = 0; j < keys; ++j) {
        for (Index d = 0; d < width; ++d) {
          out[i * width + d] += weights[j] * h.v[j * width + d];
          dv[j * width + d] += weights[j] * h.dy[i * width + d];
          slopes[j] += h.dy[i * width + d] * h.v[j * width + d];
        }
        mean += weights[j] * slopes[j];
      }
      for (Index j = 0; j < keys; ++j) {
        const double slope = h.is_filled(i, j) ? 0 : h.shape.scale * weights[j] * (slopes[j] - mean);
        for (Index d = 0; d < depth; ++d) {
          dq[i * depth + d] += slope * h.k[d * keys + j];
          dk[j * depth + d] += slope * h.q[i * depth + d];
        }
      }
    }
  }
};

void check_head(const Head& h, int parts = 1) {
  const HeadResults expected(h);
  const AttentionInputs inputs{h.q.data(), h.k.data(), h.v.data(), h.mask.data()};
  on_every_target([&] {
    std::vector<float> out(h.dy.size(), 7), dq(h.q.size(), 7), dk(h.k.size(), 7), dv(h.v.size(), 7);
    for (int index = 0; index < parts; ++index) {
      const Part part{index, parts};
      std::vector<float> forward(attention_scratch(h.shape), NAN), backward(attention_gradient_scratch(h.shape), NAN);
      attention(h.shape, inputs, part.of(h.shape.queries), out.data(), forward.data());
      attention_gradient(h.shape, inputs, h.dy.data(),
                         {{dq.data(), h.shape.depth}, {dk.data(), h.shape.depth}, {dv.data(), h.shape.value_depth}},
                         backward.data(), part);
    }
    require_close(out, expected.out);
    require_close(dq, expected.dq);
    require_close(dk, expected.dk);
    require_close(dv, expected.dv);
  });
}

TEST_CASE("attention: ragged tiles, long rows and parts") {
  std::mt19937 random(1);
  for (const Index goal : {0, 1 << 17}) {
    Head wide(random, 70, 9, 19, 33), deep(random, 17, 140, 3, 2);
    wide.shape.scratch_goal = deep.shape.scratch_goal = goal;
    check_head(wide, goal == 0 ? 1 : 3);
    check_head(deep);
  }
}

TEST_CASE("attention: masks close keys, tiles and whole rows") {
  std::mt19937 random(2);
  for (const Masking masking : {Masking::Adds, Masking::KeepsWhereSet, Masking::KeepsWhereClear}) {
    for (const float fill : {closed_score, std::numeric_limits<float>::lowest(), -1e9F, -3.0F}) {
      INFO("masking " << static_cast<int>(masking) << " with " << fill);
      Head h(random, 37, 30, 4, 3);
      h.set_mask(masking, fill, [](Index i, Index j) { return j <= i && j > i - 9 && i != 3; });
      check_head(h);
      h.set_mask(masking, fill, [](Index, Index j) { return j > 2 && j < 20; });
      h.shape.mask_stride = 0;
      check_head(h);
    }
  }
}

TEST_CASE("attention: a closed key hides neither a NaN nor a score that outweighs the mask") {
  std::mt19937 random(3);
  for (const Masking masking : {Masking::Adds, Masking::KeepsWhereSet}) {
    Head clean(random, 20, 24, 4, 3);
    clean.set_mask(masking, -1e4F, [](Index i, Index j) { return j <= i; });
    for (const auto operand : {&Head::q, &Head::k, &Head::v, &Head::dy, &Head::mask}) {
      Head h = clean;
      (h.*operand).back() = NAN;
      check_head(h);
    }
    clean.k.back() = 1e9F;
    clean.dy.assign(clean.dy.size(), 0);  // rounding in its slopes would be multiplied by that key
    check_head(clean);
  }
}

}  // namespace
}  // namespace circlet::kernels::test
