// The flags that several commands share.
#pragma once

#include "cli/choices.h"
#include "cli/command.h"

namespace circlet::app {

const Choices<kernels::Loss>& loss_choices();
const Choices<kernels::Optimizer>& optimizer_choices();
const Choices<Schedule::Curve>& schedule_choices();

// What a command does with data. Each use takes the flags of those before it.
enum class DataUse { Predict, Evaluate, Train };

// Which part of the model runs, and on which shapes.
FlagGroup model_flags();
FlagGroup data_flags(DataUse use);
FlagGroup loss_flags(DataUse use);
FlagGroup run_flags(DataUse use);
FlagGroup memory_flags();
FlagGroup optimizer_flags();
FlagGroup schedule_flags();
FlagGroup selection_flags();
FlagGroup checkpoint_flags();

// `own`, then all that decides what training does and so its memory plan, then the general flags.
std::vector<FlagGroup> training_flags(FlagGroup own);

// -o, for a command that writes one model.
Flag model_output_flag();

FlagGroup general_flags(const Choices<ReportFormat>& formats = {{"text", ReportFormat::Text},
                                                                {"json", ReportFormat::Json}});

}  // namespace circlet::app
