#include "storage/page_patch.h"

#include <rocksdb/merge_operator.h>

#include "storage/page_cursor.h"

namespace refold {
namespace {

constexpr size_t kMostPatchesCounted = 127;

int CompareEntries(const Entry& a, const Entry& b) {
  const int order = ComparePadded(a.key, b.key);
  return order != 0 ? order : CompareWithinKey(a, b);
}

enum class Mode : uint8_t {
  kIntoPages,
  kIntoOnePage,
  kIntoPatch,  // one page, which keeps the removals
};

class Overlay {
 public:
  void Apply(std::string_view page, std::string_view patch, Mode mode, PageBuilder& out) {
    stored_.Open(page);
    has_stored_ = stored_.Next();
    for (changes_.Open(patch); changes_.Next();) {
      const Entry& change = changes_.entry();
      if (mode != Mode::kIntoPages) CopyBelow(change.key, out);
      while (has_stored_ && CompareEntries(stored_.entry(), change) < 0) Keep(out);
      if (has_stored_ && CompareEntries(stored_.entry(), change) == 0) has_stored_ = stored_.Next();
      if (change.count != 0 || mode == Mode::kIntoPatch) out.Add(change);
    }
    while (has_stored_ && mode == Mode::kIntoPages) Keep(out);
    if (!has_stored_) return;
    out.Add(stored_.entry());
    out.AddEncoded({stored_.end(), page.data() + page.size()}, page.substr(0, 0));
  }

 private:
  void Keep(PageBuilder& out) {
    out.Add(stored_.entry());
    has_stored_ = stored_.Next();
  }

  // Only the first is encoded again, since the entry before it may be another.
  void CopyBelow(std::string_view key, PageBuilder& out) {
    if (!has_stored_ || ComparePadded(stored_.entry().key, key) >= 0) return;
    out.Add(stored_.entry());
    const char* const start = stored_.end();
    size_t common = 0;
    has_stored_ = stored_.SkipBelow(key, common);
    out.AddEncoded({start, stored_.start()}, key.substr(0, common));
  }

  PageCursor stored_;
  PageCursor changes_;
  bool has_stored_ = false;
};

// Reuses its buffers, since it runs for every patched page that is read.
class Patcher {
 public:
  std::string_view Patch(std::string_view page, const std::vector<rocksdb::Slice>& patches) {
    Load(combined_, patches.back().ToStringView());
    for (size_t i = patches.size() - 1; i-- > 0;) {
      PutUnder(patches[i].ToStringView(), Mode::kIntoPatch);
    }
    PutUnder(page, Mode::kIntoOnePage);
    combined_.data()[0] = static_cast<char>(std::min(patches.size(), kMostPatchesCounted) << 1 |
                                            (PageEndsKey(page) ? 1 : 0));
    return combined_.view();
  }

 private:
  static void Load(Buffer& buffer, std::string_view bytes) {
    buffer.Clear();
    buffer.Append(bytes);
  }

  void PutUnder(std::string_view older, Mode mode) {
    Load(older_, older);
    overlay_.Apply(older_.view(), combined_.view(), mode, builder_);
    if (builder_.empty()) ThrowDamaged("a patch empties its page");
    builder_.Finish();
  }

  Overlay overlay_;
  Buffer older_;
  Buffer combined_;
  PageBuilder builder_{PageBuilder::kNeverSplit,
                       [this](const PageInfo&, std::string_view page) { Load(combined_, page); }};
};

class PatchOperator final : public rocksdb::MergeOperator {
 public:
  const char* Name() const override { return "refold.patch"; }

  bool FullMergeV2(const MergeOperationInput& in, MergeOperationOutput* out) const override {
    thread_local std::unique_ptr<Patcher> patcher;
    if (in.existing_value == nullptr) return false;
    try {
      if (!patcher) patcher = std::make_unique<Patcher>();
      out->new_value = patcher->Patch(in.existing_value->ToStringView(), in.operand_list);
      return true;
    } catch (const std::exception&) {
      // RocksDB is not safe to throw through. It reports this as corruption.
      patcher.reset();
      return false;
    }
  }
};

}  // namespace

void ApplyPatch(std::string_view page, std::string_view patch, PageBuilder& out) {
  Overlay().Apply(page, patch, Mode::kIntoPages, out);
}

std::shared_ptr<rocksdb::MergeOperator> MakePatchOperator() {
  return std::make_shared<PatchOperator>();
}

}  // namespace refold
