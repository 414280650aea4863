// Quantities for people to read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace circlet::app {

std::string grouped(std::int64_t number);                        // "12,501,632"
std::string counted(std::int64_t count, std::string_view noun);  // "1 thread", "2 threads"
std::string size_text(std::int64_t bytes);                       // "512 B", "4.07 MiB"
std::string duration_text(double seconds);                       // "0.4s", "2m05s", "1h10m"
std::string percent_text(double share);                          // "89.50%"
std::string share_text(std::optional<double> share);             // the same, or "-"
std::string loss_text(double loss);                              // "0.3012", "2.500e-06"

}  // namespace circlet::app
