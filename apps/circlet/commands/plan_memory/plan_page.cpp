#include "commands/plan_memory/plan_page.h"

#include <fmt/core.h>

#include "embedded/plan_css.h"
#include "embedded/plan_js.h"
#include "render/escape.h"
#include "render/html_page.h"
#include "term/text.h"

namespace circlet::app {
namespace {

// A row and not an object, which halves a large page.
Json buffer_row(const PlannedBuffer& buffer) {
  return std::vector<Json>{
      printable(buffer.name), static_cast<int>(buffer.kind), buffer.bytes, buffer.offset, buffer.first, buffer.last};
}

Json arena_data(const Arena& arena) {
  return Json::object({{"name", printable(arena.name)},
                       {"copies", arena.copies},
                       {"bytes", arena.bytes},
                       {"lowerBound", arena.lower_bound_bytes},
                       {"buffers", Json::array(arena.buffers, buffer_row)}});
}

}  // namespace

PlanChart plan_chart(const Plan& plan) {
  const auto class_name = [](std::size_t kind) { return Json(tensor_class_names[kind]); };
  const auto step_name = [](const std::string& step) { return Json(printable(step)); };
  return {.data = Json::object({{"classes", Json::indexed(tensor_class_names.size(), class_name)},
                                {"steps", Json::array(plan.steps, step_name)},
                                {"arenas", Json::array(plan.arenas, arena_data)}}),
          .style = embedded::plan_css,
          .script = embedded::plan_js};
}

std::string plan_page(const std::string& path, const Plan& plan, PlanMode mode) {
  std::string body = fmt::format("<header><h1>{}</h1><span class=\"note\">{}</span></header>\n",
                                 xml_text(shown_path(path)), xml_text(plan_title(plan, mode)));
  for (const std::string& note : plan_notes(plan, mode)) body += fmt::format("<p>{}</p>\n", xml_text(note));
  PlanChart chart = plan_chart(plan);
  const std::string style = std::string(chart.style) + "body > p, main { margin: 10px 14px; }\n";
  const std::string script = std::string(chart.script) + "drawPlan(byId(\"plan\"), data);\n";
  return html_text({.title = shown_path(path),
                    .body = body + "<main id=\"plan\"></main>",
                    .data = std::move(chart.data),
                    .style = style,
                    .script = script});
}

}  // namespace circlet::app
