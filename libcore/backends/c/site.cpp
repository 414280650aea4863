#include "backends/c/site.h"

#include <fmt/ranges.h>

#include <cmath>
#include <limits>

namespace circlet::c {

void Site::call(std::string_view name, const std::vector<std::string>& arguments) {
  line(fmt::format("{}({});", routine(name), fmt::join(arguments, ", ")));
}

void Site::checked_call(std::string_view name, const std::vector<std::string>& arguments) {
  line(fmt::format("CHECK({}({}));", routine(name), fmt::join(arguments, ", ")));
}

std::string literal(float value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value < 0 ? "-INFINITY" : "INFINITY";
  const std::string shortest = fmt::format("{}", value);
  return shortest + (shortest.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

std::string literal(Index value) {
  return value == std::numeric_limits<Index>::min() ? "INT64_MIN" : std::to_string(value);
}

}  // namespace circlet::c
