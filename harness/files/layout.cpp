#include "harness/files/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/files/numerals.hpp"

namespace twinbench::files {
namespace {

/// One of the first rows, from which the layout is judged.
struct Sample {
  Rows at;
  Row row;
  std::vector<bool> numeric;  ///< For each field, up to the last number.
};

std::vector<Sample> take_samples(Rows rows) {
  constexpr size_t most_rows = 1000;
  constexpr size_t most_fields = 1 << 20;
  std::vector<Sample> samples;
  NumeralReader reader;
  for (size_t fields = 0; samples.size() < most_rows && fields < most_fields;) {
    Sample sample{rows};
    if (!rows.next(sample.row)) break;
    for (const std::string_view field : sample.row.fields) sample.numeric.push_back(reader.is_number(field));
    while (!sample.numeric.empty() && !sample.numeric.back()) sample.numeric.pop_back();
    fields += sample.row.count;
    samples.push_back(std::move(sample));
  }
  return samples;
}

/// A row with numbers where most rows have them; null if none has any. Of equals, the one with more numbers.
const Sample* typical_row(const std::vector<Sample>& samples) {
  std::map<std::vector<bool>, size_t> counts;
  const Sample* typical = nullptr;
  std::pair<size_t, ptrdiff_t> best;
  for (const Sample& sample : samples) {
    if (sample.numeric.empty()) continue;
    const std::pair score{++counts[sample.numeric], std::count(sample.numeric.begin(), sample.numeric.end(), true)};
    if (score <= best) continue;
    best = score;
    typical = &sample;
  }
  return typical;
}

bool has_spaced_commas(const Row& row) { return row.text.find(", ") != std::string_view::npos; }

/// Decides whether rows such as "1,5" are two columns or one decimal number.
bool commas_are_decimal(const Source& source, const std::vector<Sample>& samples) {
  const ReadOptions& options = source.options;
  const Row* example = nullptr;
  const Row* heading = nullptr;
  bool lone_integers = false;
  bool padded = false;     // "1,05" and "-0,5" are not how two integers are written.
  bool round_end = false;  // "1,50" beside "1,5" is not how decimals are written.
  bool lengths_vary = false;
  NumeralReader reader;
  for (const Sample& sample : samples) {
    const Row& row = sample.row;
    if (sample.numeric.empty() && example == nullptr) heading = &row;
    if (sample.numeric.empty()) continue;
    if (row.count > 2 || row.text.find('"') != std::string_view::npos || has_spaced_commas(row)) return false;
    const std::string whole = fmt::format("{}{}{}", row.field(0), row.count == 2 ? "," : "", row.field(1));
    if (whole.ends_with(',') || whole.starts_with(',') || !reader.read(whole, ',')) return false;
    if (whole.find('.') != std::string::npos) return false;
    lone_integers |= row.count == 1;
    if (row.count == 1) continue;
    if (example == nullptr) example = &row;
    const std::string_view tail = row.field(1);
    padded |= (tail.size() > 1 && tail[0] == '0') || row.field(0) == "-0";
    round_end |= tail.size() > 1 && tail.back() == '0' && whole_number(tail);
    lengths_vary |= tail.size() != example->field(1).size();
  }
  if (example == nullptr || options.decimal) return example != nullptr && options.decimal == ',';
  if (options.matrix || (heading != nullptr && heading->fields.size() == 2)) return false;
  if (padded || (lone_integers && heading != nullptr && heading->count == 1)) return true;
  const bool integers_wanted = options.type && !is_float(*options.type);
  const bool two_wanted = options.shape && options.shape->size() == 2 && options.shape->back() == 2;
  if (integers_wanted || two_wanted || (round_end && lengths_vary)) return false;
  source.refuse(example->place(), in_quotes(example->text) +
                                      " may be two numbers, or one with a decimal comma; say which "
                                      "with --delimiter comma or --decimal comma");
}

/// Honours Excel's "sep=;" line, and the options.
void choose_delimiter(const Source& source, Rows& rows) {
  std::optional<char> delimiter = source.options.delimiter;
  const std::string_view hint = rows.rest().substr(rows.rest().starts_with('"') ? 1 : 0, 6);
  if (hint.size() == 6 && hint.starts_with("sep=") && hint.find_first_of("\"\r\n") == 5) {
    delimiter = delimiter.value_or(hint[4]);
    rows.skip_lines(1);
  }
  rows.set_delimiter(delimiter ? *delimiter : guess_delimiter(rows));
  if (!delimiter && rows.delimiter() == ',' && commas_are_decimal(source, take_samples(rows))) rows.set_delimiter(';');
}

class LayoutFinder {
 public:
  LayoutFinder(const Source& source, const Rows& rows) : source_(source), samples_(take_samples(rows)), layout_{rows} {}

  Layout find(bool points) {
    if (samples_.empty()) return layout_;
    typical_ = typical_row(samples_);
    if (typical_ == nullptr) {
      const Row& last = samples_.back().row;
      source_.refuse(last.place(), in_quotes(last.text) + " is not numbers, and no row above it is");
    }
    width_ = typical_->row.fields.size();
    while (!is_regular(samples_[first_])) ++first_;
    find_header();
    if (points && first_ != 0 && samples_[0].row.fields.size() == 1)
      layout_.stated = whole_number(samples_[0].row.field(0));
    if (!layout_.stated) refuse_doubtful_titles();

    layout_.data = samples_[first_].at;
    layout_.least_fields = width_;
    layout_.most_fields = std::max(width_, names_.size());
    if (!source_.options.columns.empty()) {
      layout_.columns = find_columns(source_, source_.options.columns, names_, layout_.most_fields);
    } else {
      layout_.columns = points ? point_columns() : all_columns();
    }
    const bool named_header = header_ && *header_ + 1 == first_ && !source_.options.columns.empty();
    if (first_ != 0 && !named_header && !layout_.stated) {
      source_.note(fmt::format("the numbers start on {}, below {}", samples_[first_].row.place(),
                               in_quotes(samples_[first_ - 1].row.text)));
    }
    return layout_;
  }

 private:
  [[nodiscard]] bool is_regular(const Sample& sample) const {
    for (size_t column = 0; column < typical_->numeric.size(); ++column) {
      if (typical_->numeric[column] && !(column < sample.numeric.size() && sample.numeric[column])) return false;
    }
    // A title may start with a number: "2024 results".
    return sample.numeric.size() == sample.row.fields.size() || sample.row.fields.size() <= width_ ||
           layout_.data.delimiter() != ' ';
  }

  /// pandas heads an unnamed index, and columns without names, with ",0,1,2".
  static bool is_pandas_header(const Row& row) {
    for (size_t column = 1; column < row.fields.size(); ++column) {
      if (whole_number(row.fields[column]) != column - 1) return false;
    }
    return row.field(0).empty();
  }

  [[nodiscard]] bool has_no_numbers(const Sample& sample) const {
    return sample.numeric.empty() && !std::ranges::all_of(sample.row.fields, resembles_number);
  }

  /// Whether a row of words may be data that was damaged: "Ann,n/a" or "about 5". A dash is a unit, of a pure number.
  static bool hints_at_numbers(const Row& row) {
    NumeralReader reader;
    return std::ranges::any_of(row.fields, [&](std::string_view field) {
      if (field != "-" && resembles_number(field)) return true;
      for (auto word = take_word(field); !word.empty(); word = take_word(field)) {
        if (reader.is_number(word)) return true;
      }
      return false;
    });
  }

  void find_header() {
    // Of several rows of words, the first as wide as the table has the names; units may come below it.
    for (size_t i = first_; i-- > 0;) {
      const Sample& sample = samples_[i];
      const size_t width = sample.row.fields.size();
      if (!has_no_numbers(sample) && !(i + 1 == first_ && is_pandas_header(sample.row))) {
        if (header_) break;
      } else if (!header_) {
        if (width >= width_) header_ = i;
      } else if (const Row& below = samples_[*header_].row;
                 width >= below.fields.size() && (width > 1 || hints_at_numbers(below))) {
        header_ = i;
      }
    }
    Row commented;
    Rows comment(samples_[first_].row.comment);  // NumPy's savetxt puts its header there.
    comment.set_delimiter(layout_.data.delimiter());
    const bool use_comment = !header_ && comment.next(commented) && commented.fields.size() == width_;
    if (!header_ && !use_comment) return;
    const Row& row = header_ ? samples_[*header_].row : commented;
    // Words between spaces are names only if there is one for each column.
    if (layout_.data.delimiter() != ' ' || row.fields.size() == width_)
      names_.assign(row.fields.begin(), row.fields.end());
  }

  /// A damaged first row must not pass for a title.
  void refuse_doubtful_titles() {
    for (size_t i = header_ ? *header_ + 1 : 0; i < first_; ++i) {
      const Sample& sample = samples_[i];
      const Row& row = sample.row;
      const bool all_like_numbers = std::ranges::all_of(
          row.fields, [](std::string_view field) { return field.empty() || resembles_number(field); });
      if (all_like_numbers || (header_ && hints_at_numbers(row))) {
        first_ = i;  // Reading it says what is wrong, unless that is in a column that is not wanted.
        return;
      }
      if (!sample.numeric.empty() && row.count >= width_ && row.fields.size() <= width_) {
        source_.refuse(row.place(),
                       fmt::format("{} is neither a header nor a row of numbers; if it is a title, add --skip {}",
                                   in_quotes(row.text), row.line));
      }
      if (!header_ && i + 1 == first_ && layout_.data.delimiter() != ' ' && row.fields.size() > 1 &&
          row.fields.size() < width_ && !has_spaced_commas(row)) {
        source_.refuse(
            row.place(),
            fmt::format("the header has {} names, but the rows have {} values; if it is a title, add --skip {}",
                        row.fields.size(), width_, row.line));
      }
    }
  }

  /// Whether the first column has no name and counts the rows, as pandas and R write it.
  [[nodiscard]] bool has_row_numbers() const {
    const auto start = whole_number(samples_[first_].row.field(0));
    if (names_.size() < 2 || !names_[0].empty() || !start || *start > 1) return false;
    for (size_t i = first_; i < samples_.size(); ++i) {
      if (whole_number(samples_[i].row.field(0)) != *start + i - first_) return false;
    }
    return true;
  }

  std::vector<size_t> all_columns() {
    std::vector<bool> filled(width_);
    std::vector<bool> numeric(width_);
    for (size_t i = first_; i < samples_.size(); ++i) {
      const Sample& sample = samples_[i];
      // A row that is too long is refused when it is read; one that fills a named column makes it count.
      const size_t reach = std::min(sample.row.fields.size(), layout_.most_fields);
      filled.resize(std::max(filled.size(), reach));
      numeric.resize(filled.size());
      for (size_t column = 0; column < reach; ++column) {
        if (!sample.row.fields[column].empty()) filled[column] = true;
        if (column < sample.numeric.size() && sample.numeric[column]) numeric[column] = true;
      }
    }
    layout_.most_fields = filled.size();
    for (size_t column = 0; column < names_.size(); ++column) {
      if (names_[column].empty() || (column < filled.size() && filled[column])) continue;
      source_.note("left out the column " + in_quotes(names_[column]) + ", which is empty");
    }
    if (has_row_numbers()) {
      source_.note("left out column 1, which has no name and counts the rows");
      filled[0] = false;
    }

    std::vector<size_t> columns;
    for (size_t column = 0; column < filled.size(); ++column) {
      if (filled[column]) columns.push_back(column);
    }
    const auto words = std::ranges::find_if(columns, [&](size_t column) { return !numeric[column]; });
    if (words != columns.end()) {
      const Row& row = typical_->row.field(*words).empty() ? samples_[first_].row : typical_->row;
      const size_t usable = typical_->numeric.size() - 1;
      source_.refuse(row.place(*words),
                     fmt::format("{} is not a number; choose the columns to read, as with --column {}",
                                 in_quotes(row.field(*words)),
                                 usable < names_.size() && !names_[usable].empty() ? in_quotes(names_[usable])
                                                                                   : std::to_string(usable + 1)));
    }
    return columns;
  }

  /// Those named x, y and z, or else the first three with numbers.
  std::vector<size_t> point_columns() {
    const std::vector<std::string> axes{"x", "y", "z"};
    const auto is_named = [&](const std::string& axis) {
      return std::ranges::any_of(names_, [&](const std::string& name) { return lower_case(name) == axis; });
    };
    std::vector<size_t> columns;
    if (std::ranges::all_of(axes, is_named)) columns = find_columns(source_, axes, names_, layout_.most_fields);
    for (size_t column = 0; column < typical_->numeric.size() && columns.size() < 3; ++column) {
      // Only a label before the coordinates may be passed over: the element, in a chemist's file.
      if (typical_->numeric[column] || !columns.empty() || resembles_number(typical_->row.field(column)))
        columns.push_back(column);
    }
    if (columns.size() < 3)
      source_.refuse(typical_->row.place(), "a point takes three numbers, not " + in_quotes(typical_->row.text));
    if (width_ > 3) {
      source_.note(fmt::format("took x, y and z from columns {}, {} and {} of {}", columns[0] + 1, columns[1] + 1,
                               columns[2] + 1, width_));
    }
    return columns;
  }

  const Source& source_;
  std::vector<Sample> samples_;
  Layout layout_;
  const Sample* typical_ = nullptr;
  size_t width_ = 0;  ///< Of the typical row.
  size_t first_ = 0;  ///< The first sample that is data.
  std::optional<size_t> header_;
  std::vector<std::string> names_;
};

}  // namespace

Layout find_layout(const Source& source, std::string_view text, bool points) {
  Rows rows(text);
  rows.skip_lines(source.options.skip_lines.value_or(0));
  choose_delimiter(source, rows);
  return LayoutFinder(source, rows).find(points);
}

}  // namespace twinbench::files
