// Lays out graphs with Graphviz.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace circlet::app {

// An <svg> element for each graph in `dot_source`, from Graphviz's `dot` program. Throws Error.
// It runs as a child process, so that nothing else in circlet needs Graphviz or waits for it to load.
std::vector<std::string> draw_with_graphviz(std::string_view dot_source);

// One <svg> element, with each of those drawings in a group of its own, centred below the one before.
std::string stack_drawings(std::span<const std::string> drawings);

}  // namespace circlet::app
