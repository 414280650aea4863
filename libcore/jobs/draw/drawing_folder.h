// Where each picture's drawing goes.
#pragma once

#include <string>
#include <vector>

#include "data/dataset.h"

namespace circlet {

struct Drawing {
  std::string name;            // in the folder
  std::vector<Index> samples;  // several, where each is a crop of the picture
};

// A drawing for each picture of the data, under its stem: as JPEG if its name says that it is one, and else as PNG.
// Where stems are alike, the later ones get "-2", "-3" and so on. Creates the folder. Throws if it holds pictures of
// the data, or if a drawing would replace any file but an earlier drawing.
std::vector<Drawing> plan_drawings(const Dataset& data, const std::string& folder);

}  // namespace circlet
