// The JSON lines of --log.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "jobs/train/train.h"
#include "render/json.h"

namespace circlet::app {

// Adds an epoch's figures to a JSON object.
Json with_epoch(Json object, const EpochReport& epoch);

// The file of --log: a JSON object a line, each flushed so that the file can be followed. Every call throws Error.
class TrainingLog {
 public:
  TrainingLog(std::string path, bool appends);

  void write(const StepReport& step);
  void write(const EpochReport& epoch);

 private:
  void write_line(const Json& event);
  [[noreturn]] void fail_to_write() const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace circlet::app
