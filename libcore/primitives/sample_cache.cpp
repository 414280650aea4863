#include "primitives/sample_cache.h"

#include <cstring>

#include "graph/primitive.h"
#include "primitives/host.h"

namespace circlet {
namespace {

class Room : public Primitive {
 public:
  Room() : Primitive({.name = "cache", .is_variable = true}) {}
  void run(const Call& /*call*/) const override {}
};

class ThroughCache : public Primitive {
 public:
  explicit ThroughCache(Index bytes)
      : Primitive({.name = "cached", .overwrites = {0}, .has_effect = true}), bytes_(bytes) {}

  void run(const Call& call) const override {
    const Host& host = *call.host;
    const auto [begin, end] = call.part.of(call.samples);
    for (Index run = begin; run < end; ++run) {
      const std::byte* from = call.inputs[0].data + run * bytes_;
      if (host.cache_use != CacheUse::Bypass) {
        std::byte* stored = call.inputs[1].data + host.batch->first_sample_of(host.first_run + run) * bytes_;
        if (host.cache_use == CacheUse::Fill) std::memcpy(stored, from, bytes_);
        from = stored;
      }
      std::memmove(call.output.data + run * bytes_, from, bytes_);
    }
  }

 private:
  Index bytes_;
};

}  // namespace

Value sample_cache(Value x, Index samples) {
  return x.graph->add({std::make_shared<Room>(), {}, {samples, x.count()}, x.node().element, Phase::Step});
}

Value through_cache(Value x, Value cache) {
  const Element element = x.node().element;
  return x.graph->add(
      {std::make_shared<ThroughCache>(x.count() * bytes_of(element)), {x.id, cache.id}, x.shape(), element});
}

}  // namespace circlet
