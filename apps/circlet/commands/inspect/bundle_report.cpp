#include "commands/inspect/bundle_report.h"

#include <fmt/ranges.h>

#include "commands/inspect/model_report.h"
#include "format/bundle/bundle.h"
#include "render/table.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

std::string bundle_version(const Bundle& bundle) { return fmt::format("{}", fmt::join(bundle.version, ".")); }

std::string pairs_text(const std::vector<BundlePair>& pairs) {
  std::vector<std::string> texts;
  texts.reserve(pairs.size());
  for (const auto& [key, value] : pairs) texts.push_back(fmt::format("{}={}", key, value));
  return join(texts, ", ");
}

Json pairs_json(const std::vector<BundlePair>& pairs) {
  return Json::array(pairs,
                     [](const BundlePair& pair) { return Json::object({{"key", pair.key}, {"value", pair.value}}); });
}

}  // namespace

std::string bundle_text(const Model& model) {
  if (model.bundle.empty()) return "";
  const Bundle bundle = parse_bundle(model.bundle);
  const BundleSection& decoder = bundle.decoder();
  Table table({{"#", Table::Number}, {"Holds"}, {"Size", Table::Number}, {"Keys", Table::Wrapped}});
  for (const BundleSection& section : bundle.sections) {
    table.add({std::to_string(&section - bundle.sections.data()),
               &section == &decoder ? "this model" : to_string(section.type), size_text(section.bytes.size()),
               pairs_text(section.pairs)});
  }
  return heading(fmt::format("Sections of the .litertlm file ({}, version {})", size_text(model.bundle.size()),
                             bundle_version(bundle))) +
         table.render();
}

Json bundle_json(const Model& model) {
  if (model.bundle.empty()) return {};
  const Bundle bundle = parse_bundle(model.bundle);
  const auto section_json = [](const BundleSection& section) {
    return Json::object({{"type", static_cast<int>(section.type)},
                         {"holds", to_string(section.type)},
                         {"begin", section.begin},
                         {"bytes", section.bytes.size()},
                         {"pairs", pairs_json(section.pairs)}});
  };
  return Json::object({{"version", bundle_version(bundle)},
                       {"bytes", model.bundle.size()},
                       {"pairs", pairs_json(bundle.pairs)},
                       {"model_section", &bundle.decoder() - bundle.sections.data()},
                       {"sections", Json::array(bundle.sections, section_json)}});
}

}  // namespace circlet::app
