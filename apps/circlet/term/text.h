// Text as a terminal shows it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace circlet::app {

// Makes any bytes safe to show: control codes, direction overrides and invalid UTF-8 become "\x1b".
std::string printable(std::string_view text);

// These two take printable text, and count terminal columns. shorten() puts "..." in place of the middle.
int display_width(std::string_view text);
std::string shorten(std::string_view text, int width);

// Breaks at spaces. A word longer than `width` gets a line of its own.
std::vector<std::string> wrap(std::string_view text, int width);

std::string join(std::span<const std::string> parts, std::string_view separator);

// "a, b or c".
std::string alternatives(std::span<const std::string> words);

}  // namespace circlet::app
