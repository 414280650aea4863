// A command whose flags are given by key, under the program's own rules, and whose files may lie in memory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arrays.h"
#include "cli/parser.h"
#include "commands/failure.h"
#include "held_model.h"
#include "io/memory_files.h"

namespace circlet::c_api {

// Every call throws Error.
class Invocation {
 public:
  struct Kept {
    std::optional<HeldModel> model;
    std::vector<KeptArray> arrays;
  };

  Invocation(const std::string& command, const HeldModel* model);

  void set(const std::string& key, const std::string& value);
  void set_list(const std::string& key, const std::vector<std::string>& values);
  void set_array(const std::string& key, const circlet_array& array);
  void set_model(const std::string& key, const HeldModel& model);
  void keep_output();

  // Once, and on a thread that ends before this does.
  Kept run();
  // On that thread: the model's file, in the form of the one that the command was given.
  HeldModel written(const Model& model);

  // While handling what run() threw.
  app::Failure caught_failure() const { return app::caught_failure(command_, request_); }

 private:
  const app::Flag* flag(const std::string& key) const;
  const app::Flag* switch_undone_by(const std::string& key) const;
  bool sets(std::string_view name) const;
  void parse();
  void run_command();
  HeldModel run_for_model();
  std::vector<KeptArray> run_for_arrays();

  const app::Command* command_;
  std::vector<app::Assignment> flags_;
  app::Arguments models_;
  app::Request request_;
  MemoryFiles files_;
  std::string extension_ = ".tflite";
  bool keeps_output_ = false;
};

}  // namespace circlet::c_api
