#include <fmt/core.h>

#include <optional>

#include "jobs/built_ins.h"
#include "jobs/cell_event.h"
#include "jobs/fields/time_bucket.h"
#include "jobs/fields/time_parser.h"
#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace {

struct Slot {
  int64_t end = 0;  // in seconds from midnight
  std::string label;
};

std::vector<Slot> ParseSlots(const Options& timepoints) {
  std::vector<Slot> slots;
  int64_t start = 0;
  for (const Options& item : timepoints.items()) {
    const std::string& text = item.Text();
    for (size_t at = 0; at <= text.size();) {
      const size_t dash = std::min(text.find('-', at), text.size());
      Decimal hour;
      if (!Decimal::Parse(text.substr(at, dash - at), hour) || hour.scale != 0 ||
          hour.coefficient <= start || hour.coefficient > 24) {
        item.Fail("`timepoints` must be hours that ascend within 1 to 24, such as 09-17-24");
      }
      const auto end = static_cast<int64_t>(hour.coefficient);
      slots.push_back({end * kSecondsPerHour, fmt::format("{:02}-{:02}", start, end)});
      start = end;
      at = dash + 1;
    }
  }
  if (slots.empty()) timepoints.Fail("`timepoints` needs an hour; 09-17-24 gives three slots");
  return slots;
}

std::optional<int64_t> ParseMidnight(const Options& date) {
  if (!date.present()) return std::nullopt;
  const std::optional<Moment> time = TimeParser::WallClock().Parse(date.Text() + " 00:00:00");
  if (!time) date.Fail(Quoted(date.Text()) + " is not a date such as 2012-09-12");
  return time->seconds;
}

class CellEvents : public Mapper {
 public:
  CellEvents(const Options& options, const MapperContext& context)
      : slots_(ParseSlots(options.Required("timepoints"))),
        only_day_(ParseMidnight(options["date"])),
        days_(Options::Mapping().Set("every", Options::Scalar("1d"))) {
    const auto bind = [&](size_t number, bool optional) {
      return context.fields.Bind(
          {.number = number, .optional = optional, .place = options.place()});
    };
    imsi_ = bind(1, false);
    net_ = {.cell = bind(3, false), .time = bind(4, false)};
    pos_ = {.cell = net_.time, .time = bind(5, true)};
  }

  MapperTraits Traits() const override {
    MapperTraits traits{.key = {{"imsi"}, {"slot"}},
                        .values = {{.name = std::string(CellEvent::kValueName), .nullable = false}},
                        .default_delimiter = "\t"};
    if (!only_day_) traits.key.insert(traits.key.begin(), {"date"});
    return traits;
  }

  std::string FileContext(const SourceFile& file) const override {
    std::string kind = file.path.substr(file.path.rfind('/') + 1, 3);
    if (kind == "POS" || kind == "NET") return kind;
    throw Error(
        "the file's name starts with neither POS nor NET, so its fields are unknown; rename it, or "
        "leave it out with input.exclude");
  }

  void BeginSegment(const SourceFile& file, Emitter& /*out*/) override {
    is_pos_ = FileContext(file) == "POS";
  }

  void Map(const Record& record, Emitter& out) override {
    const Layout& layout = is_pos_ ? pos_ : net_;
    const Value& time_field = record[layout.time];
    if (is_pos_ && time_field.is_null()) {
      out.Reject("too few fields: a POS line has IMSI, IMEI, UPDATETYPE, CGI and TIME", "LINESKIP");
      return;
    }
    const std::optional<Moment> time = times_.Parse(time_field.text);
    if (!time) {
      out.Reject(Quoted(time_field.text) + " is not a time such as 2012-09-12 08:30:00",
                 "TIMESKIP");
      return;
    }
    const int64_t midnight = FloorTo(time->seconds, kSecondsPerDay);
    const int64_t second = time->seconds - midnight;
    if (midnight != only_day_.value_or(midnight) || second >= slots_.back().end) {
      out.Count("OUTOFTIMESKIP");
      return;
    }
    // Counted, not searched for: a branch on the time of day would be mispredicted.
    size_t passed = 0;
    for (const Slot& slot : slots_) passed += slot.end <= second ? 1 : 0;

    key_.Clear();
    if (!only_day_) key_.AddText(days_.StartOf(*time).substr(0, kDateChars));
    key_.AddText(record[imsi_].text).AddText(slots_[passed].label);
    event_.Clear();
    CellEvent{static_cast<uint32_t>(slots_[passed].end - second), record[layout.cell].text}.Encode(
        event_);
    const Value value = Value::Text(event_.view());
    out.Emit(key_, std::span(&value, 1));
  }

 private:
  static constexpr size_t kDateChars = 10;

  struct Layout {
    FieldId cell = 0;
    FieldId time = 0;
  };

  std::vector<Slot> slots_;
  std::optional<int64_t> only_day_;
  TimeParser times_ = TimeParser::WallClock();
  TimeBucket days_;
  FieldId imsi_ = 0;
  Layout pos_;
  Layout net_;
  bool is_pos_ = false;
  Key key_;
  Buffer event_;
};

}  // namespace

MapperType CellEventsType() {
  return {{"cell_events",
           "Reads a phone network's POS* and NET* files, for dwell_time",
           {{"timepoints", "The hours at which the day's slots end, such as 09-17-24"},
            {"date", "Count only this day, such as 2012-09-12"}}},
          1,
          kConstruct<CellEvents>};
}

}  // namespace refold
