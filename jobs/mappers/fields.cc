#include <algorithm>

#include "jobs/batch_mapper.h"
#include "jobs/built_ins.h"
#include "jobs/fields/field.h"
#include "jobs/fields/filter.h"

namespace refold {
namespace {

std::vector<Field> BindAll(const Options& spec, FieldList& list) {
  std::vector<Field> fields;
  if (spec.kind() == Options::Kind::kList) {
    for (const Options& item : spec.items()) fields.emplace_back(item, list);
  } else if (spec.present()) {
    fields.emplace_back(spec, list);
  }
  return fields;
}

// Fields without a name are called `role`, with their position if there are several.
std::vector<FieldInfo> Describe(const std::vector<Field>& fields, const std::string& role,
                                bool fields_nullable) {
  std::vector<FieldInfo> infos;
  for (const Field& field : fields) {
    FieldInfo& info = infos.emplace_back(field.Info(fields_nullable));
    if (!info.name.empty()) continue;
    info.name = fields.size() == 1 ? role : role + std::to_string(infos.size());
  }
  return infos;
}

class Fields : public BatchMapper {
 public:
  Fields(const Options& options, const MapperContext& context)
      : key_fields_(BindAll(options.Required("key"), context.fields)),
        value_fields_(BindAll(options["value"], context.fields)),
        filter_(options["where"], context.fields),
        traits_{.key = Describe(key_fields_, "key", context.fields_nullable),
                .values = Describe(value_fields_, "value", context.fields_nullable)},
        values_(value_fields_.size()) {
    if (key_fields_.empty()) options["key"].Fail("`key` needs at least one field");
  }

  MapperTraits Traits() const override { return traits_; }

  void Map(const Record& record, Emitter& out) override {
    if (!filter_.Keeps(record, out)) return;
    key_.Clear();
    if (!AddToKey(record, out)) return;
    for (size_t i = 0; i < values_.size(); ++i) {
      if (!value_fields_[i].Read(record, out, values_[i])) return;
    }
    out.Emit(key_, values_);
  }

  size_t MapBatch(std::span<const Record> records, Emitter& rejections, EmitBatch& out) override {
    TakeOnePerRecord(records, out);
    if (!filter_.keeps_all()) {
      std::erase_if(out.records,
                    [&](const Record* record) { return !filter_.Keeps(*record, rejections); });
    }
    out.keys.resize(out.records.size());
    if (!TakePlainKeys(out)) EncodeKeys(rejections, out);
    out.values.resize(out.records.size() * value_fields_.size());
    for (size_t i = 0; i < value_fields_.size(); ++i) TakeValues(i, rejections, out);
    return records.size();
  }

 private:
  bool AddToKey(const Record& record, Emitter& out) {
    return std::ranges::all_of(key_fields_,
                               [&](Field& field) { return field.AddToKey(record, out, key_); });
  }

  // False unless each key is the text of one field.
  bool TakePlainKeys(EmitBatch& out) const {
    const std::optional<FieldId> id = key_fields_[0].plain_id();
    if (key_fields_.size() > 1 || !id) return false;
    std::string_view* key = out.keys.data();
    for (const Record* record : out.records) {
      const Value& field = (*record)[*id];
      if (field.kind != Value::Kind::kText) return false;
      *key++ = field.text;
    }
    out.keys_encoded = false;
    return true;
  }

  void EncodeKeys(Emitter& rejections, EmitBatch& out) {
    key_.Clear();
    for (size_t i = 0; i < out.keys.size(); ++i) {
      const size_t start = key_.encoded().size();
      AddToKey(*out.records[i], rejections);
      out.keys[i] = key_.encoded().substr(start);
    }
    PlaceKeys(key_.encoded().data(), out);
  }

  void TakeValues(size_t position, Emitter& rejections, EmitBatch& out) {
    Field& field = value_fields_[position];
    const std::optional<FieldId> id = field.plain_id();
    const size_t width = value_fields_.size();
    for (size_t i = 0; i < out.records.size(); ++i) {
      Value& value = out.values[i * width + position];
      if (id) {
        value = (*out.records[i])[*id];
      } else if (field.Read(*out.records[i], rejections, value)) {
        value.text = out.text.Copy(value.text);
      }
    }
  }

  std::vector<Field> key_fields_;
  std::vector<Field> value_fields_;
  RecordFilter filter_;
  MapperTraits traits_;
  Key key_;
  std::vector<Value> values_;
};

}  // namespace

MapperType FieldsType() {
  return {{"fields",
           "Takes the key and the values from a record's fields",
           {{"key",
             "A field or a list: a name, a number from 1, $file, or a mapping with field and any "
             "of name, as, optional, extract, every, time_format, timezone, year"},
            {"value", "A field or a list, as for key"},
            {"where",
             "Keep only records such as {status: {ge: 500}, method: GET}; the tests are eq, ne, "
             "lt, le, gt, ge, in, matches, not"}}},
          1,
          kConstruct<Fields>};
}

}  // namespace refold
