#include <algorithm>

#include "jobs/built_ins.h"
#include "jobs/cell_event.h"
#include "jobs/reducers/common.h"
#include "storage/base/bytes.h"

namespace refold {
namespace {

constexpr char kSeparator = '|';

int64_t MaxGapSeconds(const Options& max_gap) {
  Decimal number;
  const bool in_minutes = Decimal::Parse(max_gap.Text(""), number);
  const Options duration =
      in_minutes ? Options::Scalar(max_gap.Text() + "m", max_gap.place()) : max_gap;
  return duration.Duration(std::chrono::minutes(60)).count() / 1000;
}

// One subscriber's events in one slot: in time order, and of those in one second only the last.
class Timeline {
 public:
  struct Event {
    uint32_t seconds_left = 0;
    uint32_t cell_size = 0;
    size_t arrival = 0;  // also where its cell is in `cells_`
  };

  void Read(const Group& group) {
    events_.clear();
    cells_.Clear();
    std::string_view bytes;
    for (ListCursor list(group, 0); list.Next(bytes);) {
      Add(CellEvent::Decode(bytes));
      if (events_.size() == kMostEvents) Shrink();
    }
    Order();
  }

  std::span<const Event> events() const { return events_; }
  std::string_view CellOf(const Event& event) const {
    return {cells_.data() + event.arrival, event.cell_size};
  }

 private:
  // A day has 86,400 seconds, so a group of any size shrinks to a third of this.
  static constexpr size_t kMostEvents = size_t{1} << 18;

  void Add(const CellEvent& event) {
    events_.emplace_back() = {event.seconds_left, static_cast<uint32_t>(event.cell.size()),
                              cells_.size()};
    // A spare byte keeps the arrivals of empty cells apart.
    cells_.SetEnd(CopyPadded(cells_.Reserve(event.cell.size() + 1), event.cell) + 1);
  }

  void Order() {
    std::ranges::sort(events_, [](const Event& a, const Event& b) {
      return a.seconds_left != b.seconds_left ? a.seconds_left > b.seconds_left
                                              : a.arrival > b.arrival;
    });
    events_.erase(std::ranges::unique(events_, {}, &Event::seconds_left).begin(), events_.end());
  }

  void Shrink() {
    Order();
    Timeline kept;
    for (const Event& event : events_) kept.Add({event.seconds_left, CellOf(event)});
    *this = std::move(kept);
  }

  std::vector<Event> events_;
  Buffer cells_;
};

std::string ShowEvent(std::string_view bytes) {
  const CellEvent event = CellEvent::Decode(bytes);
  return std::string(event.cell) + ", " + std::to_string(event.seconds_left) +
         " s before the slot ends";
}

class DwellTime : public BuiltInReducer {
 public:
  DwellTime(const Options& options, const ReducerContext& context)
      : max_gap_seconds_(MaxGapSeconds(options["max_gap"])) {
    for (const InputInfo& input : context.inputs) {
      const std::vector<FieldInfo>& values = input.mapper.values;
      if (values.size() != 1 || values.front().name != CellEvent::kValueName) {
        options.Fail("dwell_time works only with the cell_events mapper");
      }
    }
    traits_ = {.columns = {{.kind = Column::Kind::kList,
                            .takes = Column::Takes::kText,
                            .name = "events",
                            .show = ShowEvent}},
               .header = KeyNamesAnd(context, {"minutes"}),
               .separator = kSeparator};
    traits_.header.insert(traits_.header.end() - 2, "cgi");
  }

  void Reduce(const Group& group, RowWriter& out, ReduceCounters& counters) override {
    // Neither a date nor a slot holds the separator, so it can only be in the IMSI.
    if (group.key().find(kSeparator) != std::string_view::npos) {
      counters.Count("USERSKIP");
      return;
    }
    timeline_.Read(group);
    FindStays();
    WriteRows(group.key(), out);
  }

 private:
  struct Stay {
    std::string_view cell;
    int64_t seconds = 0;
  };

  void FindStays() {
    stays_.clear();
    const std::span<const Timeline::Event> events = timeline_.events();
    for (size_t i = 0; i < events.size(); ++i) {
      const int64_t gap =
          events[i].seconds_left - (i + 1 < events.size() ? events[i + 1].seconds_left : 0);
      if (gap <= max_gap_seconds_) stays_.push_back({timeline_.CellOf(events[i]), gap});
    }
    std::ranges::sort(
        stays_, [](const Stay& a, const Stay& b) { return ComparePadded(a.cell, b.cell) < 0; });
  }

  void WriteRows(std::string_view key, RowWriter& out) {
    // The key is decoded once for all of its rows: the cells before the CGI, and the slot.
    subscriber_.Clear();
    while (true) {
      part_.Clear();
      DecodePart(key, part_);
      if (key.empty()) break;
      AppendCell(subscriber_, Value::Text(part_.view()));
    }
    int64_t seconds = 0;
    for (size_t i = 0; i < stays_.size(); ++i) {
      seconds += stays_[i].seconds;
      if (i + 1 < stays_.size() && stays_[i + 1].cell == stays_[i].cell) continue;
      out.AddCells(subscriber_.view());
      out.AddText(stays_[i].cell);
      out.AddText(part_.view());
      out.AddDouble(static_cast<double>(std::exchange(seconds, 0)) / 60);
      out.EndRow();
    }
  }

  int64_t max_gap_seconds_;
  Timeline timeline_;
  std::vector<Stay> stays_;
  Buffer subscriber_;
  Buffer part_;
};

}  // namespace

ReducerType DwellTimeType() {
  return {{"dwell_time",
           "The minutes that each subscriber stayed at each cell in each slot",
           {{"max_gap", "After a longer silence the phone was off; minutes, or a duration", "60"}}},
          1,
          kConstruct<DwellTime>};
}

}  // namespace refold
