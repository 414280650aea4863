#include "commands/train/review_sections.h"

#include <fmt/core.h>

#include "render/escape.h"
#include "render/html_page.h"
#include "term/text.h"

namespace circlet::app {
namespace {

const char* order_of_worst(Review::Kind kind) {
  switch (kind) {
    case Review::Classes: return "The mistakes that it was surest of come first; a wrong label often shows here.";
    case Review::Values: return "The largest errors come first.";
    case Review::Masks: return "The pictures with the most wrong pixels come first.";
    case Review::Boxes: return "The pictures with the most missed and false objects come first, at a score of 0.5.";
    case Review::Keypoints: return "The objects whose points are furthest off come first.";
  }
  return "";
}

std::string picture_tag(const std::string& jpeg) {
  return fmt::format(R"(<img alt="" src="data:image/jpeg;base64,{}">)", base64_text(jpeg));
}

std::string sample_figure(const ReviewedSample& sample) {
  const std::string name = fmt::format(R"(<span class="note">{}</span>)", xml_text(shown_path(sample.name)));
  if (sample.pictures.size() == 1) {
    return fmt::format("<figure>{}<figcaption><b>{}</b> taken for <b class=\"wrong\">{}</b>{}</figcaption></figure>\n",
                       picture_tag(sample.pictures[0]), xml_text(sample.actual), xml_text(sample.predicted), name);
  }
  return fmt::format(
      "<figure><div><h3>Actual</h3>{}</div><div><h3>Predicted</h3>{}</div>"
      "<figcaption><b>{}</b>{}</figcaption></figure>\n",
      picture_tag(sample.pictures[0]), picture_tag(sample.pictures[1]), xml_text(sample.fault), name);
}

std::string sample_row(const ReviewedSample& sample) {
  return fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td></tr>\n", xml_text(shown_path(sample.name)),
                     xml_text(sample.actual), xml_text(sample.predicted + sample.fault));
}

}  // namespace

std::string worst_samples_section(const Review& review, const std::string& about) {
  if (review.worst.empty()) return "";
  const std::size_t pictures = review.worst.front().pictures.size();
  std::string items;
  for (const ReviewedSample& sample : review.worst) items += pictures > 0 ? sample_figure(sample) : sample_row(sample);
  const std::string list =
      pictures > 0 ? fmt::format("<div class=\"{}\">\n{}</div>", pictures == 1 ? "singles" : "pairs", items)
                   : fmt::format("<table><tr><th>Sample</th><th>Actual</th><th>Predicted</th></tr>\n{}</table>", items);
  return fmt::format("<section id=\"worst\"><h2>Worst mistakes</h2><p class=\"note\">{} {}</p>{}</section>\n", about,
                     order_of_worst(review.kind), list);
}

std::string values_section(const Review& review, const std::string& about) {
  if (review.values.empty()) return "";
  return fmt::format(
      "<section><h2>Predicted against actual</h2><p class=\"note\">{} A right value lies on the line.</p>"
      "<div id=\"values\"></div></section>\n",
      about);
}

Json value_pairs_json(const Review& review) {
  const auto number = [](float value) { return Json(double{value}); };
  return Json::array(review.values, [&](const ValuePairs& pairs) {
    return Json::object({{"name", printable(pairs.name)},
                         {"actual", Json::array(pairs.actual, number)},
                         {"predicted", Json::array(pairs.predicted, number)}});
  });
}

}  // namespace circlet::app
