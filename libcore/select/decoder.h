// Recognizes a language model: a subgraph from tokens to the next token's logits.
#pragma once

#include <optional>
#include <vector>

#include "select/entry.h"

namespace circlet {

struct Decoder {
  // One layer's keys, or its values.
  struct Cache {
    int input = 0, output = 0;  // positions among the entry's ports
    int axis = 0;               // along which its places lie
  };

  Entry entry;  // `decode`, which takes one token, or a plain model's, which takes `context` of them
  Index context = 0;
  Index vocabulary = 0;
  int tokens_input = 0, logits_output = 0;
  std::optional<int> positions_input;
  std::vector<int> mask_inputs;
  std::vector<Cache> caches;  // none in a plain model
};

// Nothing for any other model. Throws at a decoder of a form that circlet cannot run, and names what it lacks.
std::optional<Decoder> find_decoder(const Model& model);
// For a job that any model may do: a decoder of such a form, as a translator has one, counts as none.
std::optional<Decoder> find_supported_decoder(const Model& model);

// The entry that takes a whole sequence: tokens [1, positions] in, and logits [1, positions, vocabulary] out. Each
// position sees only itself and those before it. A plain model's has `context` positions, whatever is asked for.
Entry sequence_entry(const Decoder& decoder, Index positions);

// The entry that the file's operators take, with the outputs of a sequence's entry.
Entry stored_entry(const Model& model, const Entry& sequence);

// The axis along which an update of this shape fills one place of a cache, if it does.
std::optional<int> axis_of_places(const Shape& cache, const Shape& update);

}  // namespace circlet
