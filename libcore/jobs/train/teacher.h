// The model that a student learns from: what its outputs are, and how the student's data reaches it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "data/find_classes.h"
#include "jobs/session/prepare.h"

namespace circlet {

class Teacher {
 public:
  // Null if the settings name none. Throws at settings that do not go with one.
  static std::unique_ptr<const Teacher> of(const TrainSettings& settings);
  explicit Teacher(std::string path);

  const std::string& path() const { return path_; }
  const std::vector<std::string>& class_names() const { return stored_.class_names; }
  std::uint32_t checksum() const;
  // Of its first output, for a student's new head.
  Classes classes() const;
  // The student with the teacher's class names, by which labels then find their classes.
  Model naming_classes_of(Model student, const EntryRequest& request, const Warn& warn) const;

  // Lowered for the files that the student's `data` came from, of which it has every sample. Without data, for a plan.
  Prepared prepared_for(const Workload& student, const Dataset* data, const RunSettings& settings) const;

  // Errors that `work` throws then say that they are about the teacher.
  void named_in_errors(const std::function<void()>& work) const;

 private:
  DataRequest own_request(const Workload& student, const Dataset& data, const DataRequest& given) const;

  std::string path_;
  Model model_;
  Entry entry_;  // ahead of any ARG_MAX or post-processing
  StoredMetadata stored_;
};

// With a teacher, data needs no labels. This narrows a folder that comes split to the purpose's part, and tells whether
// there are labels to read.
DataAim settle_lesson_data(DataRequest& request, DataPurpose purpose, const Distillation& distillation,
                           const Warn& warn);

}  // namespace circlet
