#include "render/profile_report.h"

#include <algorithm>
#include <map>

#include "render/table.h"
#include "term/units.h"

namespace circlet::app {
namespace {

double total_seconds(const std::vector<NodeProfile>& nodes) {
  double seconds = 0;
  for (const NodeProfile& node : nodes) seconds += node.seconds;
  return seconds;
}

std::optional<double> gigaflops(const NodeProfile& node) {
  return node.flops > 0 && node.seconds > 0 ? std::optional(node.flops / node.seconds / 1e9) : std::nullopt;
}

std::vector<NodeProfile> by_kind(const std::vector<NodeProfile>& nodes) {
  std::map<std::pair<std::string_view, std::string_view>, NodeProfile> kinds;
  for (const NodeProfile& node : nodes) {
    NodeProfile& sum = kinds.try_emplace({node.kind, node.phase}, NodeProfile{"", node.kind, node.phase}).first->second;
    sum.seconds += node.seconds;
    sum.flops += node.flops;
  }
  std::vector<NodeProfile> sums;
  sums.reserve(kinds.size());
  for (const auto& [key, sum] : kinds) sums.push_back(sum);
  std::ranges::sort(sums, std::greater(), &NodeProfile::seconds);
  return sums;
}

std::string table_of(const std::vector<NodeProfile>& rows) {
  Table table({{"Operator", Table::Label},
               {"Node", Table::Elastic},
               {"Phase"},
               {"ms", Table::Number},
               {"GFLOP/s", Table::Number},
               {"Share", Table::Number}});
  const double total = total_seconds(rows);
  for (const NodeProfile& row : rows) {
    const std::optional<double> rate = gigaflops(row);
    table.add_whole({row.op, std::string(row.kind), std::string(row.phase), fmt::format("{:.1f}", row.seconds * 1e3),
                     rate ? fmt::format("{:.0f}", *rate) : "", percent_text(row.seconds / total)});
  }
  return table.render();
}

}  // namespace

std::string profile_text(const std::vector<NodeProfile>& nodes) {
  if (nodes.empty()) return {};
  return heading("Profile: time summed over the threads, and one thread's rate") + table_of(nodes) + "\n" +
         heading("By kind") + table_of(by_kind(nodes)) + "\n";
}

Json profile_json(const std::vector<NodeProfile>& nodes) {
  const double total = total_seconds(nodes);
  const auto node_json = [&](const NodeProfile& node) {
    return Json::object({{"operator", node.op},
                         {"node", node.kind},
                         {"phase", node.phase},
                         {"seconds", node.seconds},
                         {"gflops", gigaflops(node)},
                         {"share", node.seconds / total}});
  };
  return nodes.empty() ? Json() : Json::array(nodes, node_json);
}

std::string data_profile_text(const std::optional<DataProfile>& data, const std::vector<NodeProfile>& nodes) {
  if (!data || nodes.empty()) return {};
  Table table({{"Work", Table::Elastic}, {"ms", Table::Number}, {"Share", Table::Number}});
  const auto milliseconds = [](double seconds) { return fmt::format("{:.1f}", seconds * 1e3); };
  const double total = total_seconds(nodes);
  table.add({"Reading, converting and augmenting", milliseconds(data->seconds), percent_text(data->seconds / total)});
  table.add({"Of that, waiting for a disk", milliseconds(data->waiting_seconds),
             percent_text(data->waiting_seconds / total)});
  table.add({"Opening and decoding, once, on the clock", milliseconds(data->opening_seconds), ""});
  return heading("Data") + table.render() + "\n";
}

Json data_profile_json(const std::optional<DataProfile>& data, const std::vector<NodeProfile>& nodes) {
  if (!data || nodes.empty()) return {};
  return Json::object({{"seconds", data->seconds},
                       {"share", data->seconds / total_seconds(nodes)},
                       {"waiting_seconds", data->waiting_seconds},
                       {"opening_seconds", data->opening_seconds}});
}

}  // namespace circlet::app
