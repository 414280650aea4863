// Convolutions that feed one another, run a band of rows at a time. What passes between them lies in scratch, and so
// stays in the cache however large the images are.
#pragma once

#include <span>

#include "kernels/conv.h"

namespace circlet::kernels {

inline constexpr int most_chain_links = 8;

// Every window must reach into its image. Only the last link's epilogue may have an addend or a gate.
struct ChainLink {
  Conv conv;
  bool depthwise = false;
  const float* filter = nullptr;
  Epilogue epilogue;
};

// Floats of scratch for one part. Bands shrink toward `goal` floats, down to one row of the output. Reads no pointers.
Index conv_chain_scratch(std::span<const ChainLink> links, Index goal);

void conv_chain(std::span<const ChainLink> links, Index images, const float* x, float* y, float* scratch, Index goal,
                Part part = {});

}  // namespace circlet::kernels
