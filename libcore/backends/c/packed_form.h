// How routines are given a packed matrix.
#pragma once

#include "backends/c/site.h"
#include "graph/packed.h"

namespace circlet::c {

// Three arguments, as unpack_table takes them: the form, the bytes of the input at `position`, and the scales.
std::string packed_arguments(Site& site, const Packed& packed, int position);

}  // namespace circlet::c
