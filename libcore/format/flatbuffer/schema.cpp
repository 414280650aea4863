#include "format/flatbuffer/schema.h"

#include <flatbuffers/reflection_generated.h>

#include <algorithm>

#include "base/diagnostic.h"
#include "metadata_bfbs_generated.h"
#include "model_bfbs_generated.h"

namespace circlet::schema {
namespace {

template <class T, class Key>
const T* find_in(const std::vector<T>& items, Key T::* key, Key wanted) {
  const auto found = std::ranges::find(items, wanted, key);
  return found != items.end() ? &*found : nullptr;
}

std::string_view name_of(const auto* definition) { return {definition->name()->c_str(), definition->name()->size()}; }

TensorType number_type(reflection::BaseType type) {
  switch (type) {
    case reflection::Bool: return TensorType::Bool;
    case reflection::Byte: return TensorType::Int8;
    case reflection::UType:
    case reflection::UByte: return TensorType::UInt8;
    case reflection::Short: return TensorType::Int16;
    case reflection::UShort: return TensorType::UInt16;
    case reflection::Int: return TensorType::Int32;
    case reflection::Long: return TensorType::Int64;
    case reflection::ULong: return TensorType::UInt64;
    case reflection::Float: return TensorType::Float32;
    default: return TensorType::UInt32;
  }
}

Field load_field(const reflection::Field& from, const reflection::Schema& binary, Schema& schema) {
  const reflection::Type& type = *from.type();
  const bool is_vector = type.base_type() == reflection::Vector;
  const reflection::BaseType base = is_vector ? type.element() : type.base_type();
  Field field{.name = name_of(&from),
              .slot = from.id(),
              .is_vector = is_vector,
              .number_type = number_type(base),
              .default_value = from.default_integer(),
              .retired = from.deprecated()};
  if (base == reflection::String) field.kind = Kind::String;
  if (base == reflection::Union) field.kind = Kind::Union;
  if (base == reflection::Obj) {
    field.kind = Kind::Table;
    field.table = &schema.tables[name_of(binary.objects()->Get(type.index()))];
  } else if (type.index() >= 0) {
    field.choices = &schema.enums[name_of(binary.enums()->Get(type.index()))];
  }
  return field;
}

Schema load(const std::uint8_t* embedded) {
  const reflection::Schema& binary = *reflection::GetSchema(embedded);
  Schema schema{.identifier = binary.file_ident()->c_str()};
  for (const reflection::Object* object : *binary.objects()) {
    Table& table = schema.tables[name_of(object)];
    table.name = name_of(object);
    for (const reflection::Field* field : *object->fields()) table.fields.push_back(load_field(*field, binary, schema));
    std::ranges::sort(table.fields, {}, &Field::slot);
  }
  for (const reflection::Enum* choices : *binary.enums()) {
    std::vector<Enum::Member>& members = schema.enums[name_of(choices)].members;
    for (const reflection::EnumVal* member : *choices->values()) {
      const bool is_table = choices->is_union() && member->value() != 0;
      members.push_back({name_of(member), member->value(), is_table ? &schema.tables.at(name_of(member)) : nullptr});
    }
  }
  return schema;
}

// What follows a missing field or union member moves up into its place.
void remove_item(auto& items, std::string_view name, auto number) {
  auto next = items.erase(std::ranges::find_if(items, [&](const auto& item) { return item.name == name; }));
  for (; next != items.end(); ++next) --((*next).*number);
}

Schema load_circle() {
  Schema schema = load(ModelBinarySchema::data());
  remove_item(schema.tables.at("Tensor").fields, "external_buffer", &Field::slot);
  remove_item(schema.tables.at("Model").fields, "external_buffers", &Field::slot);
  remove_item(schema.tables.at("Model").fields, "external_buffer_groups", &Field::slot);
  return schema;
}

Schema load_tflite() {
  Schema schema = load(ModelBinarySchema::data());
  schema.identifier = "TFL3";

  const auto keep_values = [&](std::string_view name, std::int64_t lowest, std::int64_t highest) {
    std::erase_if(schema.enums.at(name).members,
                  [&](const Enum::Member& member) { return member.value < lowest || member.value > highest; });
  };
  keep_values("TensorType", 0, INT8_MAX);
  keep_values("BuiltinOperator", 0, INT32_MAX);
  keep_values("BuiltinOptions", 0, schema.enums.at("BuiltinOptions").find("AttentionOptions")->value - 1);
  keep_values("FullyConnectedOptionsWeightsFormat", 0, 1);

  remove_item(schema.tables.at("Tensor").fields, "compression_type", &Field::slot);
  remove_item(schema.tables.at("SubGraph").fields, "deprecated_data_format", &Field::slot);
  remove_item(schema.enums.at("QuantizationDetails").members, "MXQuantization", &Enum::Member::value);
  return schema;
}

}  // namespace

const Enum::Member* Enum::find(std::string_view name) const { return find_in(members, &Member::name, name); }
const Enum::Member* Enum::find(std::int64_t value) const { return find_in(members, &Member::value, value); }
const Field* Table::find(std::string_view field_name) const { return find_in(fields, &Field::name, field_name); }

const Field& Table::at(std::string_view field_name) const {
  const Field* field = find(field_name);
  if (field == nullptr) fail(Code::Internal, "{} has no field '{}'", name, field_name);
  return *field;
}

const Schema& of(Format format) {
  static const Schema circle = load_circle(), tflite = load_tflite();
  return format == Format::Circle ? circle : tflite;
}

const Schema& of_metadata() {
  static const Schema metadata = load(ModelCardBinarySchema::data());
  return metadata;
}

}  // namespace circlet::schema
