// Between an operator's number in a file and OperatorCode::type.
#pragma once

#include <string>
#include <string_view>

namespace circlet {

std::string operator_type(int number);
int operator_number(std::string_view type);

}  // namespace circlet
