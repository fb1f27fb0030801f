#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace refold {

// Hadoop Streaming's command line. Whatever is wrong with it, or would change the result in a way
// that we cannot follow, throws a usage Error.
class StreamingFlags {
 public:
  // Takes Hadoop's flags, and returns the other arguments.
  std::vector<std::string> Take(std::vector<std::string> arguments);
  static std::string Help();

  // Flags go by their names without the dash.
  std::vector<std::string> All(const std::string& flag) const;
  std::optional<std::string> Last(const std::string& flag) const;
  std::string Required(const std::string& flag) const;

  // What -D sets, by today's names, without the settings that only tune a cluster.
  const std::map<std::string, std::string>& properties() const { return properties_; }
  std::optional<std::string> Property(const std::string& name) const;

 private:
  void Add(const std::string& flag, const std::string& value);
  void Define(const std::string& setting);

  std::map<std::string, std::vector<std::string>> flags_;
  std::map<std::string, std::string> properties_;
};

namespace hadoop {
inline constexpr const char* kReduces = "mapreduce.job.reduces";
inline constexpr const char* kJobName = "mapreduce.job.name";
inline constexpr const char* kTimeout = "mapreduce.task.timeout";
inline constexpr const char* kComparator = "mapreduce.job.output.key.comparator.class";
inline constexpr const char* kComparatorKeys = "mapreduce.partition.keycomparator.options";
inline constexpr const char* kPartitioner = "mapreduce.job.partitioner.class";
inline constexpr const char* kPartitionerKeys = "mapreduce.partition.keypartitioner.options";
inline constexpr const char* kKeySeparator = "mapreduce.map.output.key.field.separator";
inline constexpr const char* kOutputSeparator = "mapreduce.output.textoutputformat.separator";

// The older name of each.
const std::map<std::string, std::string>& OlderNames();

// "TextInputFormat" for "org.apache.hadoop.mapred.TextInputFormat"; other text as it is.
std::string ClassName(const std::string& name);
}  // namespace hadoop

// Throws the usage Error for something that refold cannot do as Hadoop would.
[[noreturn]] void Unsupported(const std::string& what, const std::string& instead);

}  // namespace refold
