// What `predict` prints and writes of objects and keypoints. Places are in the picture's own pixels.
#pragma once

#include "commands/predict/rows.h"
#include "jobs/locate/findings.h"

namespace circlet::app {

void write_findings_text(const Findings& findings, const WriteText& write);
void write_findings_csv(const Findings& findings, const WriteText& write);
// The array `predictions`.
void write_findings_json(const Findings& findings, const WriteText& write);
// Data without ids goes by the numbers of its samples and classes.
void write_coco_results(const Findings& findings, const DataRequest& request, const WriteText& write);

}  // namespace circlet::app
