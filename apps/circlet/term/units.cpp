#include "term/units.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace circlet::app {

std::string grouped(std::int64_t number) {
  std::string text = std::to_string(number);
  const int first_digit = number < 0 ? 1 : 0;
  for (int at = static_cast<int>(text.size()) - 3; at > first_digit; at -= 3) text.insert(at, 1, ',');
  return text;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string size_text(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1023.95; value /= 1024) ++unit;
  return fmt::format("{:.{}f} {}", value, value < 99.995 ? 2 : 1, units[unit]);
}

std::string duration_text(double seconds) {
  if (seconds < 59.95) return fmt::format("{:.1f}s", seconds);
  const std::int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::string percent_text(double share) { return fmt::format("{:.2f}%", 100 * share); }

std::string share_text(std::optional<double> share) { return share ? percent_text(*share) : "-"; }

std::string loss_text(double loss) {
  const bool moderate = loss == 0 || (std::abs(loss) >= 1e-2 && std::abs(loss) < 1e5);
  return moderate ? fmt::format("{:.4f}", loss) : fmt::format("{:.3e}", loss);
}

}  // namespace circlet::app
