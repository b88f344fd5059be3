#include "harness/measure/saved_tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "harness/base/contents.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/whole_file.hpp"
#include "harness/machine/backends.hpp"

namespace twinbench {
namespace {

// Not the ordered kind, which copies its members as it grows, and so overflows the stack on a deeply nested file.
using Json = nlohmann::json;

/// Settings serve sizes within this factor of the one that they were tuned at, along every axis and in all.
constexpr double entry_reach = 8;

std::string environment(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? text : "";
}

std::string users_own_file() {
  std::string folder = environment("XDG_CONFIG_HOME");
  if (folder.empty() && !environment("HOME").empty()) folder = environment("HOME") + "/.config";
  return folder.empty() ? "" : folder + "/twinbench/tuning.json";
}

bool same_but_for_size(const TuningEntry& a, const TuningEntry& b) {
  return a.gpu == b.gpu && a.api == b.api && a.algorithm == b.algorithm && a.type == b.type && a.options == b.options &&
         a.shape.size() == b.shape.size();
}

/// The largest factor between two shapes of one rank.
double distance(const Shape& a, const Shape& b) {
  const auto factor = [](uint64_t x, uint64_t y) {
    return double(std::max(x, y)) / double(std::max<uint64_t>(std::min(x, y), 1));
  };
  double largest = factor(element_count(a), element_count(b));
  for (size_t axis = 0; axis < a.size(); ++axis) largest = std::max(largest, factor(a[axis], b[axis]));
  return largest;
}

/// Reads the fields of one JSON object, and says where one is missing or of the wrong kind.
class JsonFields {
 public:
  JsonFields(const Json& object, std::string place) : object_(&object), place_(std::move(place)) {}

  const Json& get(const std::string& key, bool (Json::*is)() const noexcept, std::string_view kind) const {
    if (!object_->is_object() || !object_->contains(key) || !((*object_)[key].*is)()) refuse(key, kind);
    return (*object_)[key];
  }
  [[nodiscard]] std::string text(const std::string& key) const { return get(key, &Json::is_string, "text"); }
  [[nodiscard]] double number(const std::string& key) const { return get(key, &Json::is_number, "a number"); }
  [[nodiscard]] uint64_t count(const std::string& key, const Json& value, uint64_t most) const {
    if (!value.is_number_unsigned() || value.get<uint64_t>() > most) refuse(key, fmt::format("from 0 to {}", most));
    return value;
  }
  [[noreturn]] void refuse(const std::string& key, std::string_view kind) const {
    throw Error(Failure::usage, fmt::format("{}: '{}' must be {}", place_, key, kind));
  }

 private:
  const Json* object_;
  std::string place_;
};

TuningEntry parse_entry(const JsonFields& fields) {
  TuningEntry entry{fields.text("gpu"), fields.text("api"), fields.text("algorithm"), fields.text("type")};
  double elements = 1;
  for (const Json& extent : fields.get("shape", &Json::is_array, "a list")) {
    entry.shape.push_back(fields.count("shape", extent, uint64_t{1} << 56));
    elements *= double(entry.shape.back());
  }
  if (elements >= 0x1p56) fields.refuse("shape", "below 2^56 elements");
  for (const auto& option : fields.get("options", &Json::is_object, "an object").items()) {
    if (!option.value().is_string()) fields.refuse(option.key(), "text");
    entry.options[option.key()] = option.value();
  }
  for (const auto& setting : fields.get("settings", &Json::is_object, "an object").items()) {
    entry.settings[setting.key()] = uint32_t(fields.count(setting.key(), setting.value(), UINT32_MAX));
  }
  entry.driver = fields.text("driver");
  entry.default_us = fields.number("default_us");
  entry.tuned_us = fields.number("tuned_us");
  return entry;
}

}  // namespace

TuningEntry TuningEntry::about(const Capabilities& device, const Algorithm& algorithm, const Task& task) {
  return {.gpu = device.name,
          .api = std::string(name(device.api)),
          .algorithm = algorithm.name,
          .type = std::string(name(task.type)),
          .shape = task.shape,
          .options = describe_options(algorithm, task),
          .driver = device.driver};
}

std::string tuning_to_json(const std::vector<TuningEntry>& entries) {
  nlohmann::ordered_json file{{"schema", tuning_schema}, {"tuning", nlohmann::ordered_json::array()}};
  for (const TuningEntry& entry : entries) {
    file["tuning"].push_back({{"gpu", entry.gpu},
                              {"api", entry.api},
                              {"algorithm", entry.algorithm},
                              {"type", entry.type},
                              {"shape", entry.shape},
                              {"options", entry.options},
                              {"settings", entry.settings},
                              {"driver", entry.driver},
                              {"default_us", entry.default_us},
                              {"tuned_us", entry.tuned_us}});
  }
  return file.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::vector<TuningEntry> parse_tuning(std::string_view text, const std::string& source) {
  Json file;
  try {
    file = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error(Failure::usage, fmt::format("{}: not a tuning file: {}", source, cause.substr(cause.find(' ') + 1)));
  }
  const JsonFields fields(file, source + ": not a tuning file");
  const uint64_t schema = fields.get("schema", &Json::is_number_unsigned, "a whole number");
  if (schema > tuning_schema) {
    throw Error(Failure::usage,
                fmt::format("{} is from a newer twinbench: it has schema {}, and this version reads {}. "
                            "Upgrade, or pass --tuning none",
                            source, schema, tuning_schema));
  }
  std::vector<TuningEntry> entries;
  for (const Json& entry : fields.get("tuning", &Json::is_array, "a list")) {
    entries.push_back(parse_entry({entry, fmt::format("{}: entry {}", source, entries.size() + 1)}));
  }
  return entries;
}

SavedTuning::SavedTuning(const std::optional<std::string>& named, Progress progress, bool to_update)
    : progress_(std::move(progress)), path_(named.value_or(environment("TWINBENCH_TUNING"))) {
  const bool is_default = path_.empty();
  if (is_default) path_ = users_own_file();
  if (path_ == "none") path_.clear();
  if (path_.empty()) return;
  if (to_update) note_output(path_, OutputUse::update);
  std::error_code ignored;  // reading or writing the file says what is wrong
  if ((!is_default && !to_update) || std::filesystem::exists(path_, ignored)) {
    entries_ = parse_tuning(read_text_file(path_), path_);
  }
  if (!to_update) return;
  if (is_default) std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), ignored);
  require_writable(path_);
}

Tuning SavedTuning::settings(const Capabilities& device, const Algorithm& algorithm, const Variant& variant,
                             const Task& task, Tuning overrides) {
  if (variant.name != "tuned" || entries_.empty()) return overrides;
  const TuningEntry wanted = TuningEntry::about(device, algorithm, task);
  const TuningEntry* nearest = nullptr;
  for (const TuningEntry& entry : entries_) {
    if (!same_but_for_size(entry, wanted)) continue;
    if (distance(entry.shape, task.shape) <= (nearest ? distance(nearest->shape, task.shape) : entry_reach))
      nearest = &entry;
  }
  if (nearest == nullptr || nearest->settings.empty()) return overrides;

  const auto refusal = [&](const Tuning& tuning) {
    return error_of([&] { make_plan(algorithm, variant, task, device, tuning); });
  };
  Tuning merged = overrides;
  merged.insert(nearest->settings.begin(), nearest->settings.end());
  if (const auto reason = refusal(merged)) {
    // A task that fails without the file too is the caller's to report.
    if (!refusal(overrides) && left_out_.insert(size_t(nearest - entries_.data())).second) {
      progress_.notice(
          fmt::format("{}: the {} settings of {} are not used: {}", path_, wanted.api, algorithm.name, reason->what()));
    }
    return overrides;
  }
  if (!std::exchange(used_, true))
    progress_.notice("Launch settings come from " + path_ + "; --tuning none ignores it.");
  return merged;
}

void SavedTuning::save(TuningEntry entry) {
  if (path_.empty()) return;
  // Another run, such as one on a second GPU, may have saved since this one read the file.
  const FileLock lock(path_, FileLock::IfHeld::wait);
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path_, ignored)) entries_ = parse_tuning(read_text_file(path_), path_);
  std::erase_if(entries_,
                [&](const TuningEntry& old) { return same_but_for_size(old, entry) && old.shape == entry.shape; });
  entries_.push_back(std::move(entry));
  write_whole_file(path_, tuning_to_json(entries_));
  used_ = true;
}

}  // namespace twinbench
