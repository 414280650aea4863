#pragma once

#include "data/images/picture.h"

namespace circlet {

// Bilinear, over a wider area when shrinking, as Pillow and torchvision do it.
Picture resized(Picture picture, Index width, Index height);

}  // namespace circlet
