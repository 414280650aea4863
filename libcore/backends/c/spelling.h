// How types, names and foreign text are spelled in C.
#pragma once

#include <string>
#include <string_view>

#include "model/tensor_type.h"

namespace circlet::c {

// 16-bit floats go by their bits, and whatever has no type in C by its bytes.
std::string_view type_name(TensorType type);

// Any text, fit to stand between "/* " and " */" on one line. A byte that is no printable ASCII, or that could end the
// comment, open another, join lines or make a trigraph, becomes %XX.
std::string comment_text(std::string_view text);

// What the public names of a file with this stem begin with: letters, digits and single underscores, a letter first.
std::string identifier_from(std::string_view stem);
std::string in_capitals(std::string identifier);

}  // namespace circlet::c
