// A decoder with a cache, in each of the forms that exporters give it.
#pragma once

#include "model/model.h"

namespace circlet::test {

struct TinyDecoder {
  enum class Mask { Added, Bool, AddedBool, FromPosition, None };
  enum class Sharing { StacksQueries, BroadcastsKeys, GathersKeys };  // how query heads come to share a key head

  static constexpr Index vocabulary = 20, width = 16, heads = 4, key_heads = 2, head_size = 4;

  Index places = 24;
  int layers = 2;
  Mask mask = Mask::Added;
  Sharing sharing = Sharing::StacksQueries;
  bool has_places_first = false;     // both caches are [1, places, heads, size]
  bool writes_in_composite = false;  // which also takes an input that only a GPU would read
  bool spells_softmax_out = false;
  Index window = 0;  // if not 0, a second mask closes what lies this far back

  // Subgraph 0, the signature `decode`. Inputs: the token, its position, any mask and hints, and each layer's keys and
  // values. Outputs: those caches, and the logits.
  Model build() const;
};

}  // namespace circlet::test
