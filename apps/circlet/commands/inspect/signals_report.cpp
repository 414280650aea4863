#include "commands/inspect/signals_report.h"

#include <cmath>

#include "render/table.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

using FeedRows = std::vector<std::vector<std::string>>;

std::string samples_text(Index samples, int sample_rate) {
  return fmt::format("{} ({:g} ms)", counted(samples, "sample"), 1000 * static_cast<double>(samples) / sample_rate);
}

std::string frame_values_text(const FrameLayout& layout) {
  if (layout.is_integer()) return fmt::format("each band's integer feature / {}", codes_a_feature);
  if (layout.coefficients == 0) return "each band's logarithm";
  return counted(layout.coefficients, "coefficient") +
         (layout.kind == FeatureKind::MlperfKws ? ", of a clip that is divided by its largest value" : "");
}

void add_sound_rows(FeedRows& rows, const SoundFeed& sound) {
  const int rate = sound.sample_rate;
  rows.push_back({"sound", fmt::format("one channel at {} Hz, in -1..1", rate)});
  if (const std::optional<FrameLayout>& layout = sound.front_end) {
    rows.push_back({"front end", layout->text});
    rows.push_back(
        {"window", fmt::format("{}, in an FFT of {}", samples_text(layout->window, rate), layout->fft_size)});
    rows.push_back({"hop", samples_text(layout->hop, rate)});
    rows.push_back({"bands", fmt::format("{}, from {} to {} Hz", layout->mels, layout->low_hz, layout->high_hz)});
    rows.push_back({"a frame", frame_values_text(*layout)});
    rows.push_back({"a call", fmt::format("{} of {}, from {}", counted(sound.frames, "frame"),
                                          counted(layout->width(), "value"), samples_text(sound.samples, rate))});
    rows.push_back({"next call", samples_text(sound.step, rate) + " later, if no frame is to repeat"});
  } else {
    rows.push_back({"a call", samples_text(sound.samples, rate) + " of the waveform"});
  }
  if (const Index skipped = sound.skip_calls.value_or(0); skipped > 0) {
    rows.push_back({"skip", fmt::format("the scores of the first {}", counted(skipped, "call"))});
  }
}

void add_column_rows(FeedRows& rows, const std::vector<FedColumn>& columns) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto& [name, mean, deviation] = columns[i];
    std::string value = name.empty() ? "value" : printable(name);
    if (mean != 0 || deviation != 1) {
      value = fmt::format("({} {} {:.7g}) / {:.7g}", value, mean < 0 ? '+' : '-', std::abs(mean), deviation);
    }
    rows.push_back({name.empty() && columns.size() == 1 ? "scaling" : fmt::format("column {}", i), value});
  }
}

Json front_end_json(const FrameLayout& layout) {
  return Json::object({{"features", layout.text},
                       {"window", layout.window},
                       {"hop", layout.hop},
                       {"fft_size", layout.fft_size},
                       {"mels", layout.mels},
                       {"low", layout.low_hz},
                       {"high", layout.high_hz},
                       {"coefficients", layout.coefficients > 0 ? Json(layout.coefficients) : Json()},
                       {"frame_values", layout.width()},
                       {"integer_divisor", layout.is_integer() ? Json(codes_a_feature) : Json()}});
}

Json sound_feed_json(const SoundFeed& sound) {
  return Json::object({{"sample_rate", sound.sample_rate},
                       {"front_end", sound.front_end ? front_end_json(*sound.front_end) : Json()},
                       {"frames", sound.front_end ? Json(sound.frames) : Json()},
                       {"samples", sound.samples},
                       {"step", sound.step},
                       {"skip_calls", sound.skip_calls.value_or(0)}});
}

Json fed_column_json(const FedColumn& column) {
  return Json::object({{"name", column.name}, {"mean", column.mean}, {"std", column.deviation}});
}

Json fed_codes_json(const QuantParams& codes) {
  return Json::object({{"scale", codes.scale},
                       {"zero_point", codes.zero_point},
                       {"least", codes.codes.least},
                       {"most", codes.codes.most}});
}

}  // namespace

FeedRows signal_feed_rows(const SignalFeed& feed) {
  FeedRows rows;
  if (feed.sound) add_sound_rows(rows, *feed.sound);
  if (feed.window) {
    rows.push_back({"window", counted(feed.window->rows, "row") + " of a log, oldest first"});
    rows.push_back({"hop", counted(feed.window->hop, "row")});
  }
  add_column_rows(rows, feed.columns);
  if (const std::optional<QuantParams>& codes = feed.codes) {
    rows.push_back({"codes", fmt::format("round(value / {}) {} {}, kept in {}..{}", codes->scale,
                                         codes->zero_point < 0 ? '-' : '+', std::abs(codes->zero_point),
                                         codes->codes.least, codes->codes.most)});
  }
  if (feed.reconstructs) rows.push_back({"output", "the input again; the error is their mean squared difference"});
  if (feed.error_threshold) rows.push_back({"anomaly", fmt::format("an error above {:.7g}", *feed.error_threshold)});
  return rows;
}

std::string signal_feed_text(const SignalFeed& feed) {
  Table table({{"", Table::Label}, {"", Table::Wrapped}});
  for (std::vector<std::string>& row : signal_feed_rows(feed)) table.add(std::move(row));
  return heading("What to feed it") + table.render();
}

Json signal_feed_json(const SignalFeed& feed) {
  const std::optional<LogWindow>& window = feed.window;
  return Json::object({{"sound", feed.sound ? sound_feed_json(*feed.sound) : Json()},
                       {"window", window ? Json::object({{"rows", window->rows}, {"hop", window->hop}}) : Json()},
                       {"columns", Json::array(feed.columns, fed_column_json)},
                       {"codes", feed.codes ? fed_codes_json(*feed.codes) : Json()},
                       {"reconstructs", feed.reconstructs},
                       {"threshold", feed.error_threshold}});
}

}  // namespace circlet::app
