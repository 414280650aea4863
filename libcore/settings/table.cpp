#include "settings/table.h"

#include "settings/rows.h"

namespace circlet {
namespace {

std::vector<Setting> make_table() {
  using namespace setting_rows;
  Rows table;
  const auto add = [&](SettingGroup group, Rows rows) {
    for (Setting& row : rows) table.emplace_back(std::move(row)).group = group;
  };
  add(SettingGroup::Data, data_rows());
  add(SettingGroup::Model, model_rows());
  add(SettingGroup::Signals, signal_rows());
  add(SettingGroup::Detector, detector_rows());
  add(SettingGroup::Text, text_rows());
  add(SettingGroup::Adapters, adapter_rows());
  add(SettingGroup::Selection, selection_rows());
  add(SettingGroup::Loss, loss_rows());
  add(SettingGroup::Shrinking, shrinking_rows());
  add(SettingGroup::Optimizer, optimizer_rows());
  add(SettingGroup::Schedule, schedule_rows());
  add(SettingGroup::Run, run_rows());
  add(SettingGroup::Memory, memory_rows());
  add(SettingGroup::Checkpoints, checkpoint_rows());
  return table;
}

}  // namespace

std::span<const Setting> all_settings() {
  static const std::vector<Setting> table = make_table();
  return table;
}

}  // namespace circlet
