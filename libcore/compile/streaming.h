// Tells the models that are meant to be called in a stream, each call going on from the state of the one before.
#pragma once

#include <optional>

#include "base/diagnostic.h"
#include "select/entry.h"

namespace circlet {

// The entry's first operator that reads such state. A recurrent layer over a whole sequence does not count.
std::optional<int> find_streaming_operator(const Model& model, const Entry& entry);

// Unless the entry runs as a stream.
void warn_if_streaming(const Model& model, const Entry& entry, const Warn& warn);

}  // namespace circlet
