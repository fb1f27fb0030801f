#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "storage/base/file.h"
#include "storage/base/hash.h"
#include "storage/stored_run.h"

namespace refold {

using Counters = std::map<std::string, int64_t, std::less<>>;
using SegmentId = uint64_t;

// Adds `more`, `times` over. A counter goes at zero, as if it had never counted.
void AddCounters(Counters& counters, const Counters& more, int64_t times = 1);

struct BadRecord {
  uint64_t line = 0;  // from 0 at the start of its segment
  std::string reason;

  static void Fields(auto& self, auto&& visit) { visit(self.line, self.reason); }
};

// Some of a job's shards.
struct ShardMask {
  std::vector<uint8_t> bits;

  bool Has(size_t shard) const;
  void Add(size_t shard);
  void Add(const ShardMask& more);

  static void Fields(auto& self, auto&& visit) { visit(self.bits); }
};

// See shard.h.
struct ShardVersion {
  std::string name;  // of its folder; empty while the shard has never held anything
  uint64_t next_run_id = 0;
  uint64_t run_bytes = 0;

  bool operator==(const ShardVersion&) const = default;

  static void Fields(auto& self, auto&& visit) {
    visit(self.name, self.next_run_id, self.run_bytes);
  }
};

// Some whole records of text, and what the mapper made of them. It never changes.
struct SegmentRow {
  // How much of its start `opening` covers.
  static constexpr size_t kOpeningBytes = 128;

  SegmentId id = 0;
  Digest digest;
  uint64_t context = 0;  // a hash of all else that decided how it was mapped
  uint64_t opening = 0;  // a hash by which to find it again at another offset
  uint64_t bytes = 0;
  bool unterminated = false;  // its one record has no ending, and may yet grow
  uint64_t lines = 0;
  uint64_t records = 0;
  uint64_t skipped = 0;
  BadRecord first_skipped;
  Counters counters;
  std::vector<StoredRun> runs;  // more than one if its emits outgrew memory
  ShardMask shards;             // in a sharded job, those that hold its runs instead

  static void Fields(auto& self, auto&& visit) {
    visit(self.id, self.digest, self.context, self.opening, self.bytes, self.unterminated,
          self.lines, self.records, self.skipped, self.first_skipped, self.counters, self.runs,
          self.shards);
  }
};

// Files sort in input order.
struct FileName {
  uint32_t input = 0;
  std::string path;  // below the input's root

  auto operator<=>(const FileName&) const = default;

  static void Fields(auto& self, auto&& visit) { visit(self.input, self.path); }
};

struct FileRow {
  enum class State : uint8_t { kCurrent, kPending, kHeld };

  FileName name;
  FileStat stat;
  // False while a rewrite could still leave `stat` as it is.
  bool stat_is_proof = false;
  State state = State::kCurrent;
  std::string problem;  // unless current: the place, the cause and the fix
  uint64_t preamble_bytes = 0;
  uint64_t preamble_lines = 0;
  std::vector<SegmentId> segments;  // its contribution, in order
  std::vector<SegmentId> spare;     // mapped in a failed attempt, and kept for the next

  bool operator==(const FileRow&) const = default;

  static void Fields(auto& self, auto&& visit) {
    visit(self.name, self.stat, self.stat_is_proof, self.state, self.problem, self.preamble_bytes,
          self.preamble_lines, self.segments, self.spare);
  }
};

// What an input looked like when it was last scanned.
struct InputMark {
  uint64_t device = 0;
  uint64_t files = 0;
  std::string upstream_state;  // for `input.job`: Head::identity, and the generation that was read
  uint64_t upstream_generation = 0;

  bool operator==(const InputMark&) const = default;

  static void Fields(auto& self, auto&& visit) {
    visit(self.device, self.files, self.upstream_state, self.upstream_generation);
  }
};

// The one row that describes a generation.
struct Head {
  std::map<std::string, std::string> fingerprint;
  std::string definition;  // the spec, so that its results stay readable once it has changed
  std::string identity;    // random; new with each rebuild
  uint64_t generation = 0;
  uint64_t result_generation = 0;  // the last one that changed a row; 0 until the first commit
  int64_t committed_at = 0;
  std::vector<InputMark> inputs;
  std::vector<ShardVersion> shards;  // none if this database holds everything
  uint64_t files = 0;
  uint64_t held = 0;
  uint64_t pending = 0;
  int64_t bytes = 0;
  int64_t records = 0;
  int64_t skipped = 0;
  int64_t keys = 0;
  Counters counters;
  uint64_t oldest_in_feed = 0;
  uint64_t feed_bytes = 0;

  // Counts a segment in, or with negative `times` out.
  void AddSegment(const SegmentRow& segment, int64_t times);

  static void Fields(auto& self, auto&& visit) {
    visit(self.fingerprint, self.definition, self.identity, self.generation, self.result_generation,
          self.committed_at, self.inputs, self.shards, self.files, self.held, self.pending,
          self.bytes, self.records, self.skipped, self.keys, self.counters, self.oldest_in_feed,
          self.feed_bytes);
  }
};

}  // namespace refold
