// The files on which the manual's commands are run.
#pragma once

#include "data_sets.h"

namespace circlet::end_to_end {

// A scratch folder with the files that the manual's commands take for granted. Every model that has no namesake in
// testdata/ is one of its CNNs, or comes from one.
struct ManualFiles : DataSets {
  ManualFiles();
};

}  // namespace circlet::end_to_end
