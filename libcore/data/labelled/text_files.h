// Label files as text, however they were saved.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "data/files/utf8_bytes.h"

namespace circlet {

// As text_in() gives it.
std::string read_text(const std::string& path);

// The first character that is no space or mark, in UTF-8 or UTF-16; 0 if there is none.
char first_printed(std::string_view start);

// Whatever ends them. Each comes without the spaces around it, and they count from 1.
void for_each_line(std::string_view text, const std::function<void(std::string_view line, Index number)>& visit);

// Finite, with a decimal point or comma.
std::optional<double> number_in(std::string_view text);

}  // namespace circlet
