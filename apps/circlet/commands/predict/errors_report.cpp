#include "commands/predict/errors_report.h"

#include <fmt/core.h>

#include "commands/predict/kept_cells.h"
#include "render/escape.h"
#include "term/terminal.h"
#include "term/text.h"

namespace circlet::app {
namespace {

bool is_above_threshold(const Prediction::Errors& errors, Index sample) {
  return errors.threshold && errors.each[sample] > *errors.threshold;
}

}  // namespace

void write_errors_text(const Prediction::Errors& errors, const KeptColumns& kept, const WriteText& write) {
  const Dataset& data = *errors.data;
  NameColumn samples(data.names_files() ? "File" : "Sample");
  for (Index sample = 0; sample < data.size(); ++sample) samples.widen(data.sample_name(sample));
  const KeptText kept_text(kept);
  const std::string limit = errors.threshold ? fmt::format(" (an anomaly above {:.6g})", *errors.threshold) : "";
  RowWriter rows(
      write, styled(samples.title() + (data.holds_logs() ? "Row       " : "") + kept_text.titles() + "Error" + limit,
                    Style::Dim) +
                 "\n");
  for (Index sample = 0; sample < data.size(); ++sample) {
    const std::string error = fmt::format("{:.6g}", errors.each[sample]);
    rows.add(samples.cell(data.sample_name(sample)) +
             (data.holds_logs() ? fmt::format("{:<8}  ", data.first_row(sample)) : "") + kept_text.cells(sample) +
             (is_above_threshold(errors, sample) ? fmt::format("{:<12} anomaly", error) : error) + "\n");
  }
  rows.flush();
}

void write_errors_csv(const Prediction::Errors& errors, const KeptColumns& kept, const WriteText& write) {
  const Dataset& data = *errors.data;
  const bool has_only_ascii = is_ascii(kept) && has_ascii_sample_names(data);
  RowWriter rows(write, csv_header(titles_around(kept, data.holds_logs() ? "file,row" : "file",
                                                 errors.threshold ? "error,anomaly" : "error"),
                                   has_only_ascii));
  for (Index sample = 0; sample < data.size(); ++sample) {
    rows.add(fmt::format("{},{}{}{}{}\n", csv_text(data.sample_name(sample)),
                         data.holds_logs() ? fmt::format("{},", data.first_row(sample)) : "",
                         kept_csv_fields(kept, sample), errors.each[sample],
                         errors.threshold ? fmt::format(",{:d}", is_above_threshold(errors, sample)) : ""));
  }
  rows.flush();
}

Json errors_json(const Prediction::Errors& errors, const KeptColumns& kept) {
  const Dataset& data = *errors.data;
  return Json::indexed(errors.each.size(), [&](Index sample) {
    return Json::object({{"sample", sample},
                         {"file", data.names_files() ? Json(data.sample_name(sample)) : Json()},
                         {"row", data.holds_logs() ? Json(data.first_row(sample)) : Json()},
                         {"columns", kept_json(kept, sample)},
                         {"error", static_cast<double>(errors.each[sample])},
                         {"anomaly", errors.threshold ? Json(is_above_threshold(errors, sample)) : Json()}});
  });
}

}  // namespace circlet::app
