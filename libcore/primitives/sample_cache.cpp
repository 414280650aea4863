#include "primitives/sample_cache.h"

#include "graph/primitive.h"
#include "primitives/slot_names.h"

namespace circlet {

Value sample_cache(Value x, Index samples) {
  const Node& like = x.node();
  return x.graph->add(
      {make_primitive(prim::Cache{}), {}, {samples, x.count()}, like.element, Phase::Step, like.stored_as});
}

Value through_cache(Value x, Value cache) {
  const prim::Cached cached{x.graph->slots().declare_argument<CacheUse>(step_argument::cache_use)};
  const Node& like = x.node();
  return x.graph->add({make_primitive(cached), {x.id, cache.id}, x.shape(), like.element, Phase::Pass, like.stored_as});
}

}  // namespace circlet
