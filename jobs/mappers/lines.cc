#include "jobs/batch_mapper.h"
#include "jobs/built_ins.h"
#include "storage/base/number_part.h"

namespace refold {
namespace {

class Lines : public BatchMapper {
 public:
  MapperTraits Traits() const override { return {.verbatim_keys = true}; }
  void Map(const Record& record, Emitter& out) override { out.Emit(record.text); }

  size_t MapBatch(std::span<const Record> records, Emitter& /*rejections*/,
                  EmitBatch& out) override {
    TakeOnePerRecord(records, out);
    out.keys.resize(records.size());
    for (size_t i = 0; i < records.size(); ++i) out.keys[i] = records[i].text;
    out.keys_encoded = false;
    return records.size();
  }
};

class NumberLines : public BatchMapper {
 public:
  MapperTraits Traits() const override { return {.key = {{"key", FieldInfo::Type::kNumber}}}; }

  void Map(const Record& record, Emitter& out) override {
    Decimal number;
    if (!Decimal::Parse(record.text, number, record.decimal_mark)) return Reject(record, out);
    out.Emit(key_.Clear().AddNumber(number));
  }

  size_t MapBatch(std::span<const Record> records, Emitter& rejections, EmitBatch& out) override {
    TakeOnePerRecord(records, out);
    out.keys.resize(records.size());
    keys_.Clear();
    std::string_view* key = out.keys.data();
    for (const Record& record : records) {
      const size_t start = keys_.size();
      if (!AppendNumberIn<Padding::kPadded>(keys_, record.text, record.decimal_mark)) {
        Reject(record, rejections);
      }
      *key++ = {keys_.data() + start, keys_.size() - start};
    }
    PlaceKeys(keys_.data(), out);
    return records.size();
  }

 private:
  static void Reject(const Record& record, Emitter& out) {
    std::string reason = WhyNotANumber(record.text, record.decimal_mark);
    // A whole line is never null, so that remedy would not help.
    if (reason.ends_with("input.null_values")) {
      reason.replace(reason.rfind(';'), reason.size(), "; if it is a title, set input.skip_rows");
    }
    out.Reject(reason);
  }

  Key key_;
  Buffer keys_;
};

std::unique_ptr<Mapper> MakeLines(const Options& options, const MapperContext& /*context*/) {
  if (options["as"].Choice({"text", "number"}) == 1) return std::make_unique<NumberLines>();
  return std::make_unique<Lines>();
}

}  // namespace

MapperType LinesType() {
  return {{"lines",
           "Each line is a key",
           {{"as", "text, or number: read the whole line as one", "text"}}},
          1,
          MakeLines};
}

}  // namespace refold
