#include "jobs/built_ins.h"

namespace refold {
namespace {

class Lines : public Mapper {
 public:
  MapperTraits Traits() const override { return {.verbatim_keys = true}; }
  void Map(const Record& record, Emitter& out) override { out.Emit(record.text); }
};

class NumberLines : public Mapper {
 public:
  MapperTraits Traits() const override { return {.key = {{"key", FieldInfo::Type::kNumber}}}; }

  void Map(const Record& record, Emitter& out) override {
    Decimal number;
    if (Decimal::Parse(record.text, number, record.decimal_mark)) {
      out.Emit(key_.Clear().AddNumber(number));
    } else {
      std::string reason = WhyNotANumber(record.text, record.decimal_mark);
      // A whole line is never null, so that remedy would not help.
      if (reason.ends_with("input.null_values"))
        reason.replace(reason.rfind(';'), reason.size(), "; if it is a title, set input.skip_rows");
      out.Reject(reason);
    }
  }

 private:
  Key key_;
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
