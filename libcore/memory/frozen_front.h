// Caches the results of frozen layers across epochs.
#pragma once

#include <optional>

#include "passes/program.h"

namespace circlet {

inline constexpr Index frozen_cache_cap = Index{256} << 20;

// The program with a cache for what its frozen front, the nodes that no trained parameter reaches, gives for each of
// `samples` samples. Nothing if that would pass the cap, or save too little.
std::optional<Program> with_frozen_cache(const Program& program, Index samples);

}  // namespace circlet
