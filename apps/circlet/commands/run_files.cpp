#include "commands/run_files.h"

#include <sys/stat.h>

namespace circlet::app {

bool same_file(const std::string& a, const std::string& b) {
  struct stat first = {}, second = {};
  return a == b || (stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
                    first.st_ino == second.st_ino);
}

void require_own_file(const Request& request, std::string_view flag, const std::string& path) {
  const TrainSettings& settings = request.settings;
  for (const auto* files : {&request.models, &request.outputs, &settings.run.data.inputs, &settings.run.data.targets,
                            &settings.validation.inputs, &settings.validation.targets}) {
    for (const std::string& file : *files) {
      const std::string unnamed = file.substr(file.find('=') + 1);
      if (same_file(file, path) || same_file(unnamed, path)) {
        fail(Code::Usage, "{} would overwrite '{}', which this run uses: give it a file of its own", flag, file);
      }
    }
  }
}

}  // namespace circlet::app
