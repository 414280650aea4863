// The JSON lines of --log.
#pragma once

#include <string>
#include <utility>

#include "base/stopwatch.h"
#include "commands/train/followed_file.h"
#include "jobs/train/train.h"
#include "render/json.h"

namespace circlet::app {

// Adds an epoch's figures to a JSON object.
Json with_epoch(Json object, const EpochReport& epoch);

// The file of --log: a JSON object a line, each flushed so that the file can be followed. Every call throws Error.
class TrainingLog {
 public:
  TrainingLog(std::string path, bool appends) : file_(std::move(path), appends) {}

  void write(const StepReport& step);
  void write(const EpochReport& epoch);

 private:
  void write_line(Json event);

  FollowedFile file_;
  Stopwatch elapsed_;
};

}  // namespace circlet::app
