// Runs a decoder on a sequence that grows.
#pragma once

#include <memory>

#include "data/text/tokenizer.h"
#include "select/decoder.h"
#include "settings/settings.h"

namespace circlet {

// The likeliest token after a sequence. Each call's sequence continues that of the call before.
using NextToken = std::function<Token(std::span<const Token> sequence)>;

// Both keep references to their arguments. A plain model runs whole for each token.
NextToken next_token_of_plain(const Model& model, const Decoder& decoder, const RunSettings& settings);

// Attention costs as much for an empty place as for a used one, so the caches start small and double.
struct CachePlaces {
  Index most = 0;  // the longest sequence to come
  Index first = 256;
};
NextToken next_token_with_caches(const Model& model, const Decoder& decoder, const RunSettings& settings,
                                 CachePlaces places);

}  // namespace circlet
