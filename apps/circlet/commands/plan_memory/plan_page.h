// A memory plan as a chart: memory over time, with a rectangle for each buffer.
#pragma once

#include <string>
#include <string_view>

#include "commands/plan_memory/plan_report.h"
#include "render/json.h"

namespace circlet::app {

// To embed the chart, a page adds this style and script to its own, and calls drawPlan(element, data).
struct PlanChart {
  Json data;
  std::string_view style;
  std::string_view script;
};
PlanChart plan_chart(const Plan& plan);

// The chart on a page of its own.
std::string plan_page(const std::string& path, const Plan& plan, PlanMode mode);

}  // namespace circlet::app
