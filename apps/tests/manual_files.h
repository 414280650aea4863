// The files on which the manual's commands are run.
#pragma once

#include "data_sets.h"

namespace circlet::end_to_end {

// A scratch folder with the files that the manual's commands take for granted. Every model that has no namesake in
// testdata/ comes from one of its CNNs, or from `circlet new`.
struct ManualFiles : DataSets {
  ManualFiles();
};

}  // namespace circlet::end_to_end
