// What a user says of a detector whose file does not describe its boxes.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace circlet {

enum class BoxOrder { Yxhw, Xywh };
// Whether a box's size is its anchor's times the exponential of the model's number, or times the number itself.
enum class BoxSize { Exponential, Linear };

// What is absent comes from the model's metadata, or else has its default.
struct DetectorRequest {
  std::optional<std::string> anchors;  // an .npy file
  std::vector<double> scales;          // y, x, height, width
  std::optional<BoxOrder> order;
  std::optional<BoxSize> size;
};

}  // namespace circlet
