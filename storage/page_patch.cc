#include "storage/page_patch.h"

#include <rocksdb/merge_operator.h>

#include "storage/page_cursor.h"

namespace refold {
namespace {

// In place of the count of patches: the page and each patch follow, sized.
constexpr size_t kPatchesApart = 127;

thread_local bool leaves_patches_apart = false;

char FirstByte(size_t patches, std::string_view page) {
  return static_cast<char>(patches << 1 | (PageEndsKey(page) ? 1 : 0));
}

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
      if (mode != Mode::kIntoPages) CopyBelow(change, out);
      while (mode == Mode::kIntoPages && IsBelow(change)) Keep(out);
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
  void CopyBelow(const Entry& change, PageBuilder& out) {
    if (!IsBelow(change)) return;
    out.Add(stored_.entry());
    const char* const start = stored_.end();
    size_t common = 0;
    has_stored_ = stored_.SkipBelow(change.key, common);
    for (bool below = IsBelow(change); below;) {
      common = change.key.size();
      has_stored_ = stored_.Next();
      below = has_stored_ && !stored_.starts_key() && CompareWithinKey(stored_.entry(), change) < 0;
    }
    out.AddEncoded({start, stored_.start()}, change.key.substr(0, common));
  }

  bool IsBelow(const Entry& change) const {
    return has_stored_ && CompareEntries(stored_.entry(), change) < 0;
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
    combined_.data()[0] = FirstByte(std::min(patches.size(), kPatchesApart - 1), page);
    return combined_.view();
  }

  std::string_view PutTogether(std::string_view apart) {
    ByteReader parts(apart.substr(1));
    const std::string_view page = parts.Sized();
    patches_.clear();
    do {
      patches_.emplace_back(parts.Sized());
    } while (!parts.done());
    return Patch(page, patches_);
  }

  std::string_view KeepApart(std::string_view page, const std::vector<rocksdb::Slice>& patches) {
    combined_.Clear();
    combined_.Append(FirstByte(kPatchesApart, page));
    AppendSized(combined_, page);
    for (const rocksdb::Slice& patch : patches) AppendSized(combined_, patch.ToStringView());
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

  std::vector<rocksdb::Slice> patches_;
  Overlay overlay_;
  Buffer older_;
  Buffer combined_;
  PageBuilder builder_{PageBuilder::kNeverSplit,
                       [this](const PageInfo&, std::string_view page) { Load(combined_, page); }};
};

// The result lasts until this thread's next call.
std::string_view WithPatcher(const auto& use) {
  thread_local std::unique_ptr<Patcher> patcher;
  try {
    if (!patcher) patcher = std::make_unique<Patcher>();
    return use(*patcher);
  } catch (...) {
    patcher.reset();
    throw;
  }
}

class PatchOperator final : public rocksdb::MergeOperator {
 public:
  const char* Name() const override { return "refold.patch"; }

  bool FullMergeV2(const MergeOperationInput& in, MergeOperationOutput* out) const override {
    if (in.existing_value == nullptr) return false;
    try {
      const auto combine = leaves_patches_apart ? &Patcher::KeepApart : &Patcher::Patch;
      out->new_value = WithPatcher([&](Patcher& patcher) {
        return (patcher.*combine)(in.existing_value->ToStringView(), in.operand_list);
      });
      return true;
    } catch (const std::exception&) {
      // RocksDB is not safe to throw through. It reports this as corruption.
      return false;
    }
  }
};

}  // namespace

void ApplyPatch(std::string_view page, std::string_view patch, PageBuilder& out) {
  Overlay().Apply(page, patch, Mode::kIntoPages, out);
}

void LeavePatchesApart(bool apart) { leaves_patches_apart = apart; }

bool HasPatchesApart(std::string_view row) { return PatchesIn(row) == kPatchesApart; }

std::string_view Patched(std::string_view row) {
  if (!HasPatchesApart(row)) return row;
  return WithPatcher([&](Patcher& patcher) { return patcher.PutTogether(row); });
}

std::shared_ptr<rocksdb::MergeOperator> MakePatchOperator() {
  return std::make_shared<PatchOperator>();
}

}  // namespace refold
