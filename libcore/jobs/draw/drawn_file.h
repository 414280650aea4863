// The files of drawn pictures. Each says in a comment that circlet drew it, which tells it from a user's own.
#pragma once

#include <string>

#include "jobs/draw/canvas.h"

namespace circlet {

enum class DrawnFormat { Jpeg, Png };

// The bytes of such a file.
std::string encode_drawing(const Canvas& canvas, DrawnFormat format);

// As JPEG if the path ends in .jpg, and else as PNG.
void write_drawn_file(const Canvas& canvas, const std::string& path);

bool is_drawn_file(const std::string& path);

}  // namespace circlet
