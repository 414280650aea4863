// export -o NAME.c and NAME.cc: what is asked of the job, and its report.
#pragma once

#include "cli/request.h"
#include "jobs/c_export/c_export.h"
#include "jobs/c_export/micro_array.h"
#include "render/json.h"

namespace circlet::app {

// With the defaults of exported C, and what a circle+ model stores.
CRequest c_request_of(const Model& model, const Request& request, bool trains);

std::string c_files_text(const CFiles& files);
Json c_files_json(const CFiles& files, const std::string& header_path);

std::string micro_array_text(const MicroArray& array);
Json micro_array_json(const MicroArray& array, const std::string& header_path);

}  // namespace circlet::app
