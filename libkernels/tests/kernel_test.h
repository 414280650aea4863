// What the kernels' tests share.
#pragma once

#include <hwy/targets.h>

#include <cmath>
#include <random>
#include <vector>

#include "catch.h"
#include "kernels/common.h"

namespace circlet::kernels::test {

// Runs the body once on each SIMD target that is compiled in and that this machine can run.
template <class Body>
void on_every_target(Body body) {
  for (const auto target : {HWY_AVX3, HWY_AVX2, HWY_NEON, HWY_STATIC_TARGET}) {
    hwy::SetSupportedTargetsForTest(0);
    if ((hwy::SupportedTargets() & target) == 0) continue;
    hwy::SetSupportedTargetsForTest(target);
    INFO("SIMD target " << hwy::TargetName(target));
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

inline std::vector<float> random_floats(std::mt19937& random, Index count, float low = -1, float high = 1) {
  std::uniform_real_distribution<float> uniform(low, high);
  std::vector<float> values(count);
  for (float& value : values) value = uniform(random);
  return values;
}

inline Index random_between(std::mt19937& random, Index low, Index high) {
  return std::uniform_int_distribution<Index>(low, high)(random);
}

// Each value is within tolerance * (1 + |expected|), or both are the same infinity, or both are NaN.
template <class Expected>
void require_close(const std::vector<float>& got, const std::vector<Expected>& expected, double tolerance = 1e-5) {
  REQUIRE(got.size() == expected.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double want = expected[i];
    if (got[i] == want || (std::isnan(got[i]) && std::isnan(want))) continue;
    if (std::isfinite(want) && std::abs(got[i] - want) <= tolerance * (1 + std::abs(want))) continue;
    FAIL("element " << i << " is " << got[i] << ", expected " << want);
  }
}

}  // namespace circlet::kernels::test
