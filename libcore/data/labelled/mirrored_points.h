// Which keypoints change places in a mirror.
#pragma once

#include <string>
#include <vector>

#include "base/shape.h"

namespace circlet {

// For each name, the position of the one with the other side, as in "left_eye", "LeftEye", "l_eye" and "eye.L"; else
// its own.
std::vector<Index> mirrored_points(const std::vector<std::string>& names);

}  // namespace circlet
