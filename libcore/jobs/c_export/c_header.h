// NAME.h, which is also the manual of the exported model.
#pragma once

#include <string>

#include "jobs/c_export/c_program.h"

namespace circlet {

std::string init_signature(std::string_view prefix);
std::string predict_signature(std::string_view prefix);

// `training` is what declares that, if anything.
std::string c_header_text(const CProgram& program, const std::string& prefix, std::string_view training,
                          const Warn& warn);

// A comment of these lines, which may hold any text.
std::string c_comment(const std::vector<std::string>& lines);

}  // namespace circlet
