#include "tests/faults/disk.h"

#include <fcntl.h>

#include <algorithm>

namespace refold {
namespace fs = std::filesystem;
namespace {

bool IsWrittenByRefold(const fs::directory_entry& entry) {
  const fs::path name = entry.path().filename();
  return name != "in" && name.extension() != ".yaml" && !entry.is_socket();
}

}  // namespace

Image TakeImage(const TempFolder& folder) {
  Image image;
  for (fs::recursive_directory_iterator at(folder.path()); at != decltype(at)(); ++at) {
    const std::string path = at->path().lexically_relative(folder.path());
    if (!IsWrittenByRefold(*at)) {
      at.disable_recursion_pending();
    } else if (at->is_directory()) {
      image[path + '/'];
    } else {
      image[path] = folder.Read(path);
    }
  }
  return image;
}

void RestoreImage(const TempFolder& folder, const Image& image) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
    if (IsWrittenByRefold(entry)) fs::remove_all(entry.path());
  }
  for (const auto& [path, bytes] : image) {
    if (path.ends_with('/')) {
      fs::create_directory(folder / path);
    } else {
      folder.Write(path, bytes);
    }
  }
}

size_t CountEndingIn(const TempFolder& folder, std::string_view suffix) {
  return std::ranges::count_if(TakeImage(folder),
                               [&](const auto& file) { return file.first.ends_with(suffix); });
}

Disk::Disk(const TempFolder& folder) : root_(folder.path()) {
  Sync("");
  for (const auto& [path, bytes] : TakeImage(folder)) Sync(path);
}

Disk::Node& Disk::Find(const fs::path& path) {
  File file(path, O_RDONLY);
  const uint64_t inode = file.Stat().inode;
  return nodes_.try_emplace(inode, Node{std::move(file), fs::is_directory(path)}).first->second;
}

Disk::Names Disk::List(const Node& folder) {
  Names names;
  for (const fs::directory_entry& entry :
       fs::directory_iterator("/proc/self/fd/" + std::to_string(folder.file.fd()))) {
    if (IsWrittenByRefold(entry)) names[entry.path().filename()] = &Find(entry.path());
  }
  return names;
}

void Disk::Sync(const std::string& path) {
  Node& node = Find(root_ / path);
  if (node.is_folder) {
    node.synced_names = List(node);
  } else {
    node.synced_bytes = node.file.ReadAll();
  }
}

void Disk::AddSurvivors(const Node& folder, const std::string& prefix, Loss loss, Random& random,
                        Image& image) {
  const bool keeps_names = loss == Loss::kBytes || (loss == Loss::kSome && random.OneIn(2));
  for (const auto& [name, node] : keeps_names ? List(folder) : folder.synced_names) {
    if (node->is_folder) {
      image[prefix + name + '/'];
      AddSurvivors(*node, prefix + name + '/', loss, random, image);
      continue;
    }
    std::string& bytes = image[prefix + name] = node->synced_bytes;
    if (loss != Loss::kSome) continue;
    const std::string now = node->file.ReadAll();
    if (now.size() < bytes.size() || random.OneIn(3)) continue;
    const size_t lost = random.OneIn(2) ? 0 : random.Below(now.size() - bytes.size() + 1);
    bytes = now.substr(0, now.size() - lost);
  }
}

Image Disk::AfterPowerLoss(Loss loss, Random& random) {
  Image image;
  AddSurvivors(Find(root_), "", loss, random, image);
  return image;
}

}  // namespace refold
