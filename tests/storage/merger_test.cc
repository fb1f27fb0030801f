#include "storage/merger.h"

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "refold/key.h"

namespace refold {
namespace {

using Counts = std::map<std::string, int64_t>;  // by encoded key

WeightedRun RunOf(const Counts& counts, const MergeLimits& limits) {
  return BuildScratchRun(limits.scratch, limits.page_bytes, [&](PageBuilder& pages) {
    for (const auto& [key, count] : counts) pages.Add({.key = Buffer(key).view(), .count = count});
  });
}

std::string TextKey(const std::string& text) { return std::string(Key().AddText(text).encoded()); }

TEST(KeySorter, IsAStableSortForKeysOfAnyLikeness) {
  std::mt19937 random(1);
  KeySorter sorter;
  for (int round = 0; round < 400; ++round) {
    const std::string letters = std::array{"0123456789", "01", "az", "\x01\xFF 9"}[round % 4];
    std::string model(random() % 40, '7');
    std::vector<Buffer> keys(random() % (round % 20 == 0 ? 70'000 : 300));
    const bool one_length = random() % 2 == 0;
    const size_t alike = random() % (model.size() + 1);
    for (Buffer& key : keys) {
      if (!one_length) model.resize(alike + random() % 20, '7');
      for (size_t i = alike; i < model.size(); ++i) {
        if (random() % 3 == 0) model[i] = letters[random() % letters.size()];
      }
      key.Append(TextKey(model));
    }
    std::vector<std::string_view> views(keys.size());
    std::ranges::transform(keys, views.begin(), &Buffer::view);
    std::vector<uint32_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](uint32_t index) { return views[index]; });

    const std::span<const KeySorter::Place> places = sorter.Sort(views);
    for (size_t i = 0; i < order.size(); ++i) {
      ASSERT_EQ(places[i].index, order[i]) << "round " << round;
      ASSERT_EQ(places[i].repeats != 0, i > 0 && views[order[i]] == views[order[i - 1]]);
    }
  }
}

TEST(Merger, TakesManyAlikeRunsInOnePassAndInSmallBatches) {
  constexpr size_t kRuns = 200;
  const MergeLimits limits{
      .open_bytes = 1 << 20, .batch_bytes = 20'000, .page_bytes = 400, .scratch = {"", SIZE_MAX}};
  for (const int keys : {30, 1000}) {
    Counts counts;
    for (int key = 0; key < keys; ++key) counts[TextKey(std::to_string(key))] = 1;
    std::vector<WeightedRun> runs(kRuns);
    std::ranges::generate(runs, [&] { return RunOf(counts, limits); });

    const RunSet set(std::move(runs), limits);
    EXPECT_EQ(set.members().size(), kRuns);
    for (Merger merger(set, "", kEndBound); merger.NextBatch();) {
      EXPECT_LE(merger.entries().size(), 16) << "a page holds about 100 keys";
    }
  }
}

TEST(Merger, NeedsLittleMemoryForLongKeysThatAreAlike) {
  constexpr size_t kKeyBytes = 4000;
  const MergeLimits limits{.batch_bytes = 2000, .page_bytes = 100, .scratch = {"", SIZE_MAX}};
  std::mt19937 random(2);
  std::array<Counts, 3> parts;
  Counts expected;
  for (int i = 0; i < 1500; ++i) {
    const std::string key = TextKey(std::string(kKeyBytes, 'k') + std::to_string(random() % 1000));
    ++parts[random() % parts.size()][key];
    ++expected[key];
  }
  std::vector<WeightedRun> runs;
  for (const Counts& part : parts) {
    runs.push_back(RunOf(part, limits));
    EXPECT_LT(runs.back().size.pages, part.size() / 32) << "each page's bound is held in memory";
  }

  const RunSet set(std::move(runs), limits);
  Counts merged;
  for (Merger merger(set, "", kEndBound); merger.NextBatch();) {
    EXPECT_LE(merger.entries().size(), parts.size() * (set.swollen_bytes() / kKeyBytes + 1));
    for (const Entry* entry : merger.entries()) {
      ASSERT_TRUE(merged.empty() || merged.rbegin()->first < entry->key);
      merged.emplace(entry->key, entry->count);
    }
  }
  EXPECT_TRUE(merged == expected);
}

}  // namespace
}  // namespace refold
