#include "runner/spec/yaml.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <functional>
#include <map>
#include <sstream>
#include <vector>

#include "refold/error.h"
#include "storage/base/file.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr size_t kMaxSpecBytes = size_t{1} << 20;
constexpr size_t kMaxNesting = 128;
constexpr size_t kMaxEntries = 1000;

using PlaceOf = std::function<std::string(const YAML::Mark&)>;

// Builds the tree from the parser's events, which, unlike yaml-cpp's own tree, show duplicate
// keys, and let aliases be measured before they are expanded.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view source, PlaceOf place_of)
      : source_(source), place_of_(std::move(place_of)) {}

  Options Finish() const { return root_ ? Expand(*root_) : Options(); }

  const YAML::Mark& last_document() const { return last_document_; }

  void OnDocumentStart(const YAML::Mark& mark) override { last_document_ = mark; }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // What follows a last "---" is an empty document, not a second spec.
    if (open_.empty()) return;
    Add(NewLeaf(Options::Null(SpellingOfNull(mark), place_of_(mark)), 1), anchor, mark);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const std::string_view first = SourceAt(mark).substr(0, 1);
    if (value.empty() && (first == "|" || first == ">")) {
      Fail(mark, fmt::format("to YAML, a bare {0} is empty text; write \"{0}\" in quotes", first));
    }
    const auto make = tag == "?" ? Options::Scalar : Options::QuotedScalar;
    Add(NewLeaf(make(value, place_of_(mark)), value.size() + 1), anchor, mark);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto known = anchors_.find(anchor);
    if (known == anchors_.end()) Fail(mark, "this alias stands inside what it names");
    Grow(known->second->bytes, mark);
    Add(known->second, YAML::NullAnchor, mark);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(Options::List({}, place_of_(mark)), anchor, mark);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(Options::Mapping(place_of_(mark)), anchor, mark);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  // Aliases share nodes until Finish.
  struct Node {
    Options own;       // without its items
    size_t bytes = 0;  // at least this many, written out
    size_t depth = 0;
    std::vector<std::shared_ptr<const Node>> children;  // in a mapping: key, value, key...
  };
  struct OpenNode {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    YAML::Mark mark;
  };

  [[noreturn]] void Fail(const YAML::Mark& mark, const std::string& message) const {
    Options::Null({}, place_of_(mark)).Fail(message);
  }

  std::string_view SourceAt(const YAML::Mark& mark) const {
    return source_.substr(std::min<size_t>(mark.pos, source_.size()));
  }

  // yaml-cpp drops it, but `null_values: [NULL]` needs it. An empty value is marked at what
  // follows.
  std::string SpellingOfNull(const YAML::Mark& mark) const {
    const std::string_view rest = SourceAt(mark);
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n,]}"));
    const bool spelled = word == "null" || word == "Null" || word == "NULL" || word == "~";
    return spelled ? std::string(word) : "";
  }

  void Grow(size_t bytes, const YAML::Mark& mark) {
    bytes_ += bytes;
    if (bytes_ > kMaxSpecBytes) {
      Fail(mark, "with its aliases expanded, the spec is past the limit of 1 MiB");
    }
  }

  void CheckDepth(size_t below, const YAML::Mark& mark) const {
    if (open_.size() + below > kMaxNesting) {
      Fail(mark, fmt::format("the nesting is past the limit of {} levels", kMaxNesting));
    }
  }

  std::shared_ptr<const Node> NewLeaf(Options leaf, size_t bytes) {
    bytes_ += bytes;
    return std::make_shared<const Node>(Node{.own = std::move(leaf), .bytes = bytes});
  }

  void Open(Options empty, YAML::anchor_t anchor, const YAML::Mark& mark) {
    CheckDepth(1, mark);
    open_.push_back({{.own = std::move(empty), .bytes = 1, .depth = 1}, anchor, mark});
    Grow(1, mark);
  }

  void Close() {
    OpenNode closed = std::move(open_.back());
    open_.pop_back();
    Add(std::make_shared<const Node>(std::move(closed.node)), closed.anchor, closed.mark);
  }

  void Add(std::shared_ptr<const Node> node, YAML::anchor_t anchor, const YAML::Mark& mark) {
    Grow(0, mark);
    CheckDepth(node->depth, mark);
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      if (root_) {
        Fail(mark, "a second YAML document starts here; put each job in a file of its own");
      }
      root_ = std::move(node);
      return;
    }
    Node& parent = open_.back().node;
    parent.bytes += node->bytes;
    parent.depth = std::max(parent.depth, node->depth + 1);
    parent.children.push_back(std::move(node));
  }

  static Options Expand(const Node& node) {
    if (node.own.kind() == Options::Kind::kMapping) return ExpandMapping(node);
    if (node.own.kind() != Options::Kind::kList) return node.own;
    std::vector<Options> items;
    items.reserve(node.children.size());
    for (const auto& child : node.children) items.push_back(Expand(*child));
    return Options::List(std::move(items), node.own.place());
  }

  static Options ExpandMapping(const Node& node) {
    Options mapping = node.own;
    for (size_t i = 0; i + 1 < node.children.size(); i += 2) {
      const Options& key = node.children[i]->own;
      Options value = Expand(*node.children[i + 1]);
      if (value.items().empty() && !value.present()) value = Options::Null({}, key.place());
      if (!mapping[key.Text()].key_place().empty()) {
        key.Fail("the key " + Quoted(key.Text()) + " is given twice; remove one");
      }
      Put(mapping, key.Text(), std::move(value), key.place());
    }
    return mapping["<<"].present() ? Merged(mapping) : mapping;
  }

  // YAML's `<<: *defaults`: a mapping's own entries win, then the earlier of those merged.
  static Options Merged(const Options& mapping) {
    Options merged = Options::Mapping(mapping.place());
    const auto take = [&](const Options& from) {
      if (from.kind() != Options::Kind::kMapping) {
        from.Fail("`<<` needs a mapping or a list of them");
      }
      for (const Options& entry : from.items()) {
        if (entry.key() == "<<" || !merged[entry.key()].key_place().empty()) continue;
        Put(merged, entry.key(), entry, entry.key_place());
      }
    };
    take(mapping);
    const Options& others = mapping["<<"];
    if (others.kind() == Options::Kind::kList) {
      std::ranges::for_each(others.items(), take);
    } else {
      take(others);
    }
    return merged;
  }

  static void Put(Options& mapping, const std::string& key, Options value,
                  const std::string& place) {
    if (mapping.items().size() == kMaxEntries) {
      mapping.Fail(fmt::format("this mapping is past the limit of {} keys", kMaxEntries));
    }
    mapping.Set(key, std::move(value), place);
  }

  std::string_view source_;
  PlaceOf place_of_;
  YAML::Mark last_document_;
  size_t bytes_ = 0;
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, std::shared_ptr<const Node>> anchors_;
  std::shared_ptr<const Node> root_;
};

std::string Hint(const std::string& cause) {
  if (cause.find("escape") != std::string::npos || cause.find("hex") != std::string::npos) {
    return "; put text with backslashes in 'single quotes'";
  }
  return "; check the brackets and the indentation (spaces, no tabs), and quote text with special "
         "characters";
}

Options Parse(std::string_view text, const PlaceOf& place_of) {
  // Positions in marks do not count a BOM.
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  // YAML ends a line at a lone CR too, but yaml-cpp does not.
  std::string source(text);
  for (size_t i = 0; i < source.size(); ++i) {
    if (source[i] == '\r' && source[i + 1] != '\n') source[i] = '\n';
  }
  std::istringstream stream(source);
  TreeBuilder builder(source, place_of);
  try {
    YAML::Parser parser(stream);
    // yaml-cpp reports empty documents without end after a stray comma, so the count is bounded.
    int documents = 0;
    while (parser.HandleNextDocument(builder)) {
      if (++documents > 2) throw YAML::ParserException(builder.last_document(), "unexpected text");
    }
  } catch (const YAML::Exception& error) {
    Options::Null({}, place_of(error.mark))
        .Fail("not valid YAML: " + Printable(error.msg) + Hint(error.msg));
  }
  return builder.Finish();
}

}  // namespace

Options ReadYamlFile(const std::filesystem::path& path) {
  const Options file = Options::Null({}, path.string());
  std::string text;
  try {
    const File opened(path, O_RDONLY | O_NONBLOCK);
    text.resize(std::min<uint64_t>(opened.Stat().size, kMaxSpecBytes) + 1);
    text.resize(opened.ReadAt(0, text.data(), text.size()));
  } catch (const Error& error) {
    throw Error(error.what(), Error::Kind::kUsage);
  }
  if (text.size() > kMaxSpecBytes) file.Fail("the spec is past the limit of 1 MiB");
  Options tree = Parse(text, [&](const YAML::Mark& mark) {
    return fmt::format("{}:{}:{}", path.string(), std::max(mark.line, 0) + 1,
                       std::max(mark.column, 0) + 1);
  });
  return tree.present() ? tree : Options::Mapping(path.string() + ":1:1");
}

Options ParseYamlValue(const std::string& text, const std::string& place) {
  return Parse(text, [&](const YAML::Mark& /*mark*/) { return place; });
}

}  // namespace refold
