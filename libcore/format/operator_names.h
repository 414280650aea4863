// Between an operator's number in a file and OperatorCode::type.
#pragma once

#include <string>
#include <string_view>

#include "graph/model.h"

namespace circlet {

// Whether the format's schema has this type, such as "CONV_2D". Circle's has all of tflite's.
bool is_known_operator(std::string_view type, Format format = Format::Circle);

std::string operator_type(int number);
int operator_number(std::string_view type);

}  // namespace circlet
