#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "storage/base/file.h"
#include "tests/support/history.h"

namespace refold {

// What refold has written in a workspace: all but the inputs and the specs. A folder's path ends
// in a slash.
using Image = std::map<std::string, std::string>;

Image TakeImage(const TempFolder& folder);
void RestoreImage(const TempFolder& folder, const Image& image);
size_t CountEndingIn(const TempFolder& folder, std::string_view suffix);

// Keeps account of what has been synced. It promises no more than POSIX does: syncing a file saves
// its bytes but not its name, and syncing a folder saves its names but not their bytes.
class Disk {
 public:
  // What a power loss takes of that which was not synced.
  enum class Loss : uint8_t {
    kEverything,
    kBytes,  // names are as they are now
    kSome,   // at random: the changes to some folders, and the ends of some files
  };

  // Whatever is there now counts as durable.
  explicit Disk(const TempFolder& folder);

  void Sync(const std::string& path);
  Image AfterPowerLoss(Loss loss, Random& random);

 private:
  struct Node;
  using Names = std::map<std::string, Node*>;
  struct Node {
    File file;  // kept open, so that its inode number is not used again
    bool is_folder = false;
    std::string synced_bytes;
    Names synced_names;
  };

  Node& Find(const std::filesystem::path& path);
  Names List(const Node& folder);
  void AddSurvivors(const Node& folder, const std::string& prefix, Loss loss, Random& random,
                    Image& image);

  std::filesystem::path root_;
  std::map<uint64_t, Node> nodes_;  // by inode
};

}  // namespace refold
