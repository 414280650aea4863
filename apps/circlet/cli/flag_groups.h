// The flags that several commands share. Those of settings come from their table.
#pragma once

#include "cli/choices.h"
#include "cli/command.h"
#include "settings/table.h"

namespace circlet::app {

Flag flag_for(const Setting& setting);

// The group's settings that a job with this use of data reads, and the rules between them.
FlagGroup setting_flags(SettingGroup group, DataUse use = DataUse::Train);

// `own`, then all that decides what training does and so its memory plan, then the general flags.
std::vector<FlagGroup> training_flags(FlagGroup own);

// -o, for a command that writes one model.
Flag model_output_flag();

FlagGroup general_flags(const Choices<ReportFormat>& formats = {{"text", ReportFormat::Text},
                                                                {"json", ReportFormat::Json}});

}  // namespace circlet::app
