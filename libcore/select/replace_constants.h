// Gives constants new bytes, and leaves the other users of their buffers as they were.
#pragma once

#include <span>

#include "select/parameters.h"

namespace circlet {

struct NewValues {
  TensorRef tensor;
  Bytes bytes;
};
struct Follower {
  TensorRef copy, source;
};
// Gives each of these constants new values, in a buffer that it shares only with the copies that follow it.
void replace_constants(Model& model, std::span<const NewValues> constants, std::span<const Follower> followers = {});

}  // namespace circlet
