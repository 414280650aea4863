#include "commands/predict/findings_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "data/text_ids.h"
#include "render/escape.h"
#include "render/json.h"
#include "term/terminal.h"

namespace circlet::app {
namespace {

// An object, or a sample's points.
struct FoundRow {
  Index sample = 0;
  std::string file;
  PictureFacts picture;
  FoundObject object;          // for points, the crop
  std::vector<double> points;  // x, y, x, y, ...

  static double in_pixels(double share, Index size) {
    return std::round(share * static_cast<double>(size) * 1e3) / 1e3;
  }

  // x, y, width, height
  std::vector<double> box() const {
    const Box& own = object.box;
    return {in_pixels(own.left, picture.width), in_pixels(own.top, picture.height),
            in_pixels(own.width(), picture.width), in_pixels(own.height(), picture.height)};
  }
};

bool has_objects(const Findings& findings) { return findings.sought().kind == Sought::Objects; }

template <class Visit>
void for_each_found(const Findings& findings, Visit visit) {
  for (Index sample = 0; sample < findings.data().size(); ++sample) {
    FoundRow row{sample, findings.data().sample_name(sample), findings.picture(sample)};
    if (has_objects(findings)) {
      for (const FoundObject& object : findings.objects(sample)) {
        row.object = object;
        visit(row);
      }
      continue;
    }
    row.object = {row.picture.crop, 1};
    for (const auto& [x, y] : findings.points(sample)) {
      row.points.push_back(FoundRow::in_pixels(x, row.picture.width));
      row.points.push_back(FoundRow::in_pixels(y, row.picture.height));
    }
    visit(row);
  }
}

template <class Element>
void write_found_array(const Findings& findings, const WriteText& write, std::string_view separator, Element element) {
  RowWriter rows(write, "[");
  bool is_first = true;
  for_each_found(findings, [&](const FoundRow& row) {
    if (!is_first) rows.add(separator);
    is_first = false;
    rows.add(element(row).text());
  });
  rows.add("]");
  rows.flush();
}

}  // namespace

void write_findings_text(const Findings& findings, const WriteText& write) {
  NameColumn files(findings.has_files() ? "File" : "Sample"), classes("Class");
  bool has_rows = false;
  for_each_found(findings, [&](const FoundRow& row) {
    files.widen(row.file);
    classes.widen(findings.class_name(row.object.class_index));
    has_rows = true;
  });
  if (!has_rows) return write("No object reaches the threshold; --threshold 0.1 shows weaker ones\n");
  const std::string header = has_objects(findings) ? classes.title() + " Score        X        Y    Width   Height"
                                                   : "Point        X        Y";
  RowWriter rows(write, styled(files.title() + header, Style::Dim) + "\n");
  for_each_found(findings, [&](const FoundRow& row) {
    for (std::size_t i = 0; i < row.points.size(); i += 2) {
      rows.add(fmt::format("{}{:5} {:8.1f} {:8.1f}\n", files.cell(row.file), i / 2, row.points[i], row.points[i + 1]));
    }
    if (!has_objects(findings)) return;
    const std::vector<double> box = row.box();
    rows.add(fmt::format("{}{}{:.4f} {:8.1f} {:8.1f} {:8.1f} {:8.1f}\n", files.cell(row.file),
                         classes.cell(findings.class_name(row.object.class_index)), row.object.score, box[0], box[1],
                         box[2], box[3]));
  });
  rows.flush();
}

void write_findings_csv(const Findings& findings, const WriteText& write) {
  bool has_only_ascii = true;
  for_each_found(findings, [&](const FoundRow& row) {
    has_only_ascii = has_only_ascii && is_ascii(row.file) && is_ascii(findings.class_name(row.object.class_index));
  });
  RowWriter rows(write,
                 csv_header(has_objects(findings) ? "file,class,score,x,y,width,height" : "file,sample,point,x,y",
                            has_only_ascii));
  for_each_found(findings, [&](const FoundRow& row) {
    for (std::size_t i = 0; i < row.points.size(); i += 2) {
      rows.add(
          fmt::format("{},{},{},{},{}\n", csv_text(row.file), row.sample, i / 2, row.points[i], row.points[i + 1]));
    }
    if (!has_objects(findings)) return;
    const std::vector<double> box = row.box();
    rows.add(fmt::format("{},{},{},{},{},{},{}\n", csv_text(row.file),
                         csv_text(findings.class_name(row.object.class_index)), row.object.score, box[0], box[1],
                         box[2], box[3]));
  });
  rows.flush();
}

void write_findings_json(const Findings& findings, const WriteText& write) {
  write_found_array(findings, write, ",", [&](const FoundRow& row) {
    Json json = Json::object({{"sample", row.sample}});
    if (findings.has_files()) json.add("file", row.file);
    if (has_objects(findings)) {
      json.add("class", findings.class_name(row.object.class_index));
      json.add("class_index", row.object.class_index);
      json.add("score", static_cast<double>(row.object.score));
    } else {
      json.add("points", Json::indexed(row.points.size() / 2, [&](std::size_t point) {
                 return Json(std::vector{row.points[2 * point], row.points[2 * point + 1]});
               }));
    }
    json.add("box", row.box());
    return json;
  });
}

void write_coco_results(const Findings& findings, const DataRequest& request, const WriteText& write) {
  const Dataset& data = findings.data();
  const std::vector<Index>& ids = data.category_ids();
  const auto text_ids = ids.empty() ? std::map<Index, std::string>{} : text_ids_of(request);
  write_found_array(findings, write, ",\n", [&](const FoundRow& row) {
    const bool is_crop = data.labelling() == Labelling::Keypoints && !has_objects(findings);
    const Index index = is_crop ? data.objects(row.sample).at(0).class_index : row.object.class_index;
    const Index id = row.picture.id.value_or(row.sample);
    const auto text_id = text_ids.find(id);
    Json json = Json::object({{"image_id", text_id != text_ids.end() ? Json(text_id->second) : Json(id)},
                              {"category_id", index < std::ssize(ids) ? ids[index] : index},
                              {"score", static_cast<double>(row.object.score)}});
    if (!row.picture.id && findings.has_files()) json.add("file_name", row.file);
    std::vector<double> triples;
    for (std::size_t i = 0; i < row.points.size(); i += 2)
      triples.insert(triples.end(), {row.points[i], row.points[i + 1], 1});
    json.add(has_objects(findings) ? "bbox" : "keypoints", has_objects(findings) ? row.box() : triples);
    return json;
  });
  write("\n");
}

}  // namespace circlet::app
