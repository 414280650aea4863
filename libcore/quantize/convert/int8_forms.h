// The operators that become int8.
#pragma once

#include <string_view>

namespace circlet {

struct Int8Form {
  std::string_view type;
  int version = 2;                      // of the operator, from which it takes INT8
  std::string_view release = "1.14.0";  // of TensorFlow Lite, from which it has that version
};

// Null for an operator that stays float.
const Int8Form* int8_form(std::string_view type);

}  // namespace circlet
