// `decode` as a graph whose caches stay in a session's memory.
//
// A run is one token. The caches lie outside the sample axis: each run writes its keys and values at its own position,
// and its mask hides the later ones. So the tokens of a prompt can be the samples of one micro-batch, and each layer
// then reads its weights once for all of them.
#pragma once

#include "compile/lower.h"
#include "select/decoder.h"

namespace circlet {

struct DecodeStep {
  Forward forward;
  std::vector<NodeId> caches;  // variables, in the decoder's order
  Index places = 0;            // that each has at least
};

// The caches are cut to `places`, at least 2, unless the model's constants spell their length out.
DecodeStep lower_decode_step(const Model& model, const Decoder& decoder, Index places);

}  // namespace circlet
