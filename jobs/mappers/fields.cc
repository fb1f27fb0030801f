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

class Fields : public Mapper {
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
    const Value* const plain_key =
        key_fields_.size() == 1 ? key_fields_[0].PlainText(record) : nullptr;
    key_.Clear();
    for (size_t i = 0; plain_key == nullptr && i < key_fields_.size(); ++i) {
      if (!key_fields_[i].AddToKey(record, out, key_)) return;
    }
    for (size_t i = 0; i < values_.size(); ++i) {
      if (!value_fields_[i].Read(record, out, values_[i])) return;
    }
    plain_key != nullptr ? out.Emit(plain_key->text, values_) : out.Emit(key_, values_);
  }

 private:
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
