#include "runner/spec/definition.h"

#include "refold/error.h"
#include "runner/spec/load.h"
#include "storage/base/archive.h"

namespace refold {
namespace {

struct Node {
  Options::Kind kind = Options::Kind::kAbsent;
  bool quoted = false;
  std::string key;
  std::string text;
  std::vector<Node> items;

  static void Fields(auto& self, auto&& visit) {
    visit(self.kind, self.quoted, self.key, self.text, self.items);
  }
};

Node ToNode(const Options& options) {
  Node node{options.kind(), options.quoted(), options.key()};
  if (node.kind == Options::Kind::kList || node.kind == Options::Kind::kMapping) {
    for (const Options& item : options.items()) node.items.push_back(ToNode(item));
  } else if (!options.items().empty()) {
    node.text = options.Text();  // of a scalar, or of a null that is spelled out
  }
  return node;
}

Options ToOptions(const Node& node) {
  std::vector<Options> items;
  Options mapping = Options::Mapping();
  switch (node.kind) {
    case Options::Kind::kScalar:
      return node.quoted ? Options::QuotedScalar(node.text) : Options::Scalar(node.text);
    case Options::Kind::kList:
      for (const Node& item : node.items) items.push_back(ToOptions(item));
      return Options::List(std::move(items));
    case Options::Kind::kMapping:
      for (const Node& item : node.items) mapping.Set(item.key, ToOptions(item));
      return mapping;
    default: return Options::Null(node.text);
  }
}

bool SameReducer(const Fingerprint& a, const Fingerprint& b) {
  return std::ranges::all_of(a, [&](const auto& setting) {
    const auto other = b.find(setting.first);
    return !setting.first.starts_with("reducer") ||
           (other != b.end() && other->second == setting.second);
  });
}

}  // namespace

std::string EncodeDefinition(const Options& spec) {
  return std::string(archive::Encode(ToNode(spec)).view());
}

Options DecodeDefinition(std::string_view definition) {
  return ToOptions(archive::Decode<Node>(definition));
}

std::shared_ptr<const Job> ReviveJob(std::string_view definition, const Fingerprint& stored,
                                     const Job& current) {
  Options spec = DecodeDefinition(definition);
  spec.Set("name", Options::QuotedScalar(current.name))
      .Set("state", Options::QuotedScalar(current.state.string()));
  const std::string remedy =
      "the stored result is from an earlier spec that can no longer be read; `refold run` rebuilds "
      "it";
  std::shared_ptr<const Job> job;
  try {
    job = MakeJob(spec, current.spec_path.empty() ? "." : current.spec_path.parent_path());
  } catch (const Error&) {
    throw Error(remedy);
  }
  // Rows that are made as they are read need the very reducer whose columns were stored.
  if (!job->reducer.store_rows && !SameReducer(stored, job->fingerprint)) throw Error(remedy);
  // The rows are of then, but they go where they are asked for now.
  auto revived = std::make_shared<Job>(*job);
  revived->output.path = current.output.path;
  revived->output.to_stdout = current.output.to_stdout;
  return revived;
}

}  // namespace refold
