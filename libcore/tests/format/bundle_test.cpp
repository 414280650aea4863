#include "format/bundle/bundle.h"

#include <zlib.h>

#include "format/bundle/bundle_text.h"
#include "format/fixtures.h"
#include "format/flatbuffer/model_file.h"
#include "support/bundle_builder.h"

namespace circlet::format_test {
namespace {

using test::bundle_of;

std::string tflite_text(const Model& model) {
  std::string text;
  write_model(model, Format::Tflite, [&](std::span<const std::byte> bytes) {
    text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
  return text;
}

// The decoder is not the last section, so those behind it move when it grows.
std::string small_bundle() {
  return bundle_of({{3, "another", "tf_lite_embedder"},
                    {3, tflite_text(small_model()), "TF_LITE_PREFILL_DECODE"},
                    {4, "pieces"},
                    {77, ""}});
}

std::string packed_tokenizer(const std::string& json, std::uint64_t declared) {
  uLongf size = compressBound(json.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(json.data()), json.size());
  return std::string(reinterpret_cast<const char*>(&declared), sizeof declared) + packed.substr(0, size);
}

std::string proto_part(int number, const std::string& bytes) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

std::string fault_of_bundle(const std::string& file) {
  return error_of([&] { parse_model(bytes_of(file)); });
}

}  // namespace

TEST_CASE("a bundle's decoder is read where it lies, and goes back among the same sections") {
  const Bytes file = bytes_of(small_bundle());
  Model model = parse_model(file);
  CHECK(model.bundle.data() == file.data());
  CHECK(model.buffers[1].data.data() > file.data());
  CHECK(model.buffers[1].data.data() < file.data() + file.size());

  const Folder folder;
  const auto rewritten = [&] {
    OutputFile out(folder / "out.litertlm");
    write_model(model, format_of_path(out.path()), out);
    out.commit();
    return map_file(out.path());
  };
  CHECK(text_of(rewritten()) == text_of(file));

  model.description.assign(20000, 'x');
  const Bytes grown = rewritten();
  CHECK(parse_model(grown).description == model.description);
  const Bundle before = parse_bundle(file), after = parse_bundle(grown);
  REQUIRE(after.sections.size() == 4);
  for (const int index : {0, 2, 3})
    CHECK(text_of(after.sections[index].bytes) == text_of(before.sections[index].bytes));
  CHECK(after.sections[2].begin == before.sections[2].begin + 16384);
  CHECK(after.sections[0].role() == "embedder");
  CHECK(contains(text_of(after.header), "kept"));
}

TEST_CASE("only a bundle's model is written as a bundle, and alone it draws a warning") {
  std::string warned;
  const Warn warn = [&](const Diagnostic& warning) { warned += warning.message.text(); };
  const Model bundled = parse_model(bytes_of(small_bundle()));
  require_writable_at(bundled, "out.LiteRTLM", warn);
  require_writable_at(small_model(), "out.tflite", warn);
  CHECK(warned.empty());
  require_writable_at(bundled, "out.tflite", warn);
  CHECK(contains(warned, "SentencePiece tokenizer, embedder model, type 77"));
  CHECK(error_of([&] { require_writable_at(small_model(), "out.litertlm", warn); }).starts_with("usage"));

  const std::string tflite = tflite_text(small_model());
  const Model first = parse_model(bytes_of(bundle_of({{3, tflite}, {3, tflite}})));
  CHECK(contains(error_of([&] { require_writable_at(first, "out.litertlm", warn); }), "2 prefill_decode models"));
}

TEST_CASE("a damaged or foreign bundle is refused with its cause") {
  const std::string good = small_bundle();
  const Bundle bundle = parse_bundle(bytes_of(good));
  const auto with_number = [&](std::size_t at, std::uint64_t number) {
    return std::string(good).replace(at, sizeof number, reinterpret_cast<const char*>(&number), sizeof number);
  };
  CHECK(contains(fault_of_bundle(good.substr(0, 20)), "only 20 bytes"));
  CHECK(contains(fault_of_bundle(good.substr(0, 40000)), "section 2 is to lie from byte 49152"));
  CHECK(contains(fault_of_bundle(with_number(8, 2)), "found version 2.0.0"));
  CHECK(contains(fault_of_bundle(with_number(24, UINT64_MAX)), "its header is to end"));
  CHECK(contains(fault_of_bundle(with_number(32, 1 << 20)), "no valid FlatBuffer"));
  CHECK(contains(fault_of_bundle(with_number(bundle.sections[0].begin_field, 16385)), "no multiple of 16384"));
  CHECK(contains(fault_of_bundle(with_number(bundle.sections[0].end_field, 32769)), "section 1 begins inside another"));
  CHECK(contains(fault_of_bundle(bundle_of({{3, "x", "tf_lite_audio_adapter"}})), "found only audio_adapter"));
  CHECK(contains(fault_of_bundle(bundle_of({{3, good}})), "section 0 of the .litertlm file: expected a circle or"));
}

TEST_CASE("a bundle's tokenizer and chat settings are read") {
  const std::string json = R"({"model": {}})";
  const std::string settings = proto_part(1, proto_part(1, "\x08\x01")) +                     // ids one at a time
                               proto_part(2, proto_part(1, proto_part(1, "\x02\xac\x02"))) +  // and packed
                               proto_part(2, proto_part(2, "<end>")) + "\x28\x40" +
                               proto_part(3, proto_part(2, proto_part(1, "A:") + proto_part(2, "\n"))) +
                               proto_part(7, "{{ messages }}");
  const BundleText text =
      read_bundle_text(bytes_of(bundle_of({{5, settings}, {6, packed_tokenizer(json, json.size())}, {4, "pieces"}})));
  CHECK(text_of(text.tokenizer_json) == json);
  CHECK(text_of(text.sentencepiece) == "pieces");
  CHECK(text.start->ids == std::vector{1});
  REQUIRE(text.stops.size() == 2);
  CHECK(text.stops[0].ids == std::vector{2, 300});
  CHECK(text.stops[1].text == "<end>");
  REQUIRE(text.turns.size() == 1);
  CHECK(text.turns[0].role + text.turns[0].prefix + text.turns[0].suffix == "assistantA:\n");
  CHECK(text.chat_template == "{{ messages }}");

  const std::vector<test::SectionSpec> damaged{
      {5, settings.substr(0, settings.size() - 1)}, {6, "short"},
      {6, packed_tokenizer(json, json.size() - 1)}, {6, packed_tokenizer(json, json.size() + 1)},
      {6, packed_tokenizer(json, UINT64_MAX)},      {6, packed_tokenizer(json, json.size()).substr(0, 16)}};
  for (const test::SectionSpec& section : damaged) {
    CHECK(error_of([&] { read_bundle_text(bytes_of(bundle_of({section}))); }).starts_with("corrupt-file"));
  }
}

}  // namespace circlet::format_test
