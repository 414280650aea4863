// Pictures with what a model has found in them.
#pragma once

#include <span>
#include <string>

#include "jobs/draw/drawing_folder.h"
#include "jobs/locate/findings.h"

namespace circlet {

// Each file appears whole, as soon as it is drawn.
void draw_findings(const Findings& findings, std::span<const Drawing> drawings, const std::string& folder, int threads);

}  // namespace circlet
