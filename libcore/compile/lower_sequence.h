// A decoder's forward pass over a whole sequence. Its file has logits only for one token at a time, in `decode`, so
// that is lowered, and its nodes are then lifted over an axis of positions:
//
//   the position, and all that follows from it alone    constants
//   a mask                                              a constant, causal one
//   a cache, once the token's place has been written    the keys or values of all positions
//   a dense layer                                       one product with a row for each position
//
// Weights, parameters and places stay those of `decode`. Nothing is as long as the cache.
#pragma once

#include "compile/lower.h"
#include "select/decoder.h"

namespace circlet {

// Given the nodes of stored_entry(model, sequence), makes them those of the sequence. lower() does so for an entry
// with `positions`. Throws at an operator that has no form for a sequence.
void lift_to_sequence(const Model& model, const Entry& sequence, Forward& forward);

// The sequence's entry with a second input, which gives each token its place in a row of its own, so that several rows
// can follow each other in one run. Nothing unless the decoder takes all its masks as inputs.
std::optional<Entry> with_packed_rows(const Model& model, const Decoder& decoder, Entry sequence);

// Throws if a token would see the places of a cache that lie after its own. lift_to_sequence() includes this.
void require_causal_mask(const Model& model, const Decoder& decoder);

// A decoder's hybrid layers take their input in floats, without the rounding to 8 bits that a runtime may add. That
// differs between runtimes, and would cost a pass over each input. lift_to_sequence() includes this.
void skip_row_rounding(Forward& forward);

}  // namespace circlet
