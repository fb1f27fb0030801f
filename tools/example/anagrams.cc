// The whole refold program, with one more mapper and one more reducer: it finds anagrams.

#include <refold/main.h>
#include <refold/registry.h>

#include <algorithm>
#include <string>

namespace {

// Emits each line under its letters in order, which anagrams share.
class Letters final : public refold::Mapper {
 public:
  Letters(const refold::Options& /*options*/, const refold::MapperContext& /*context*/) {}

  refold::MapperTraits Traits() const override {
    return {.key = {{"letters"}}, .values = {{"word"}}};
  }

  void Map(const refold::Record& record, refold::Emitter& out) override {
    if (record.text.find_first_not_of("abcdefghijklmnopqrstuvwxyz") != std::string_view::npos)
      return out.Reject("it is not one word of the letters a to z", "NOT_A_WORD");
    letters_ = record.text;
    std::ranges::sort(letters_);
    out.Emit(letters_, record.text);
  }

 private:
  std::string letters_;
};

// Lists a key's different words, if it has enough of them.
class Anagrams final : public refold::Reducer {
 public:
  Anagrams(const refold::Options& options, const refold::ReducerContext& /*context*/)
      : at_least_(options["at_least"].Integer(2, 1, INT32_MAX)) {}

  refold::ReducerTraits Traits() const override {
    return {
        .columns = {{.kind = refold::Column::Kind::kBag, .takes = refold::Column::Takes::kText}},
        .header = {"letters", "words"}};
  }

  void Reduce(const refold::Group& group, refold::RowWriter& out,
              refold::ReduceCounters& /*counters*/) override {
    if (group[0].distinct < at_least_) return;
    words_.Clear();
    std::string_view word;
    int64_t occurrences = 0;
    for (refold::BagCursor bag(group, 0); bag.Next(word, occurrences);) {
      if (!words_.empty()) words_.Append(' ');
      refold::DecodePart(word, words_);
    }
    out.AddKey(group.key());
    out.AddText(words_.view());
    out.EndRow();
  }

 private:
  int64_t at_least_;
  refold::Buffer words_;
};

}  // namespace

int main(int argc, char** argv) {
  refold::RegisterMapper({{"letters", "Each word, under its letters in order"},
                          /*version=*/1,
                          refold::kConstruct<Letters>});
  refold::RegisterReducer({{"anagrams",
                            "The different words of each key",
                            {{"at_least", "How many a key needs for a row", "2"}}},
                           /*version=*/1,
                           refold::kConstruct<Anagrams>});
  return refold::Main(argc, argv);
}
