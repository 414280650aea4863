// A value kept for every sample of the data.
#pragma once

#include "graph/graph.h"

namespace circlet {

// Room for x's value for each of `samples` samples. It lasts the whole run.
Value sample_cache(Value x, Index samples);

enum class CacheUse { Bypass, Fill, Read };

// x, passed on, stored in the cache or read from it, as the step's CacheUse says.
Value through_cache(Value x, Value cache);

}  // namespace circlet
