// A table's layout: which of its first rows are titles, names and units, which columns are read, and its decimal mark.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/files/numerals.hpp"
#include "harness/files/table.hpp"

namespace twinbench::files {
namespace {

using Cells = std::vector<std::string_view>;

/// One character for each sort of cell: empty, an integer, a fraction, a date, a word in lower case, or another word.
char kind_of(std::string_view cell) {
  if (is_number(cell)) return cell.find_first_of(".,") == cell.npos ? '1' : '.';
  return cell.empty() ? ' ' : is_digit(cell[0]) ? '/' : cell[0] >= 'a' && cell[0] <= 'z' ? 'a' : 'A';
}

/// Whole numbers, each above the one before.
bool is_rising(const Cells& cells) {
  return whole_number(cells[0]) && std::ranges::adjacent_find(cells, std::greater_equal(), whole_number) == cells.end();
}

class TableFinder {
 public:
  TableFinder(const Source& source, Lines lines) : source_(source), options_(source.options) {
    table_.delimiter = find_delimiter(source, lines);
    table_.body = lines;
    for (Row& row : first_rows(source, lines, table_.delimiter))
      (row.comment ? comments_ : rows_).push_back(std::move(row));
  }

  TextTable find(bool points) {
    if (rows_.empty() && (comments_.empty() || comments_.back().chars.find_first_of("0123456789") == std::string::npos))
      return table_;
    if (points && rows_.size() > 1 && rows_[0].width == 1) table_.stated_rows = whole_number(rows_[0].cell(0));
    find_typical_row();
    if (!table_.stated_rows) find_header();
    // NumPy's savetxt and gnuplot put the names in the last comment above the numbers.
    const auto comment = std::ranges::lower_bound(comments_, rows_[first_].line, {}, &Row::line);
    if (names_.empty() && comment != comments_.begin() && comment[-1].width == table_.row_width)
      take_names(comment[-1]);
    if (first_ != 0) {
      const Row& above = rows_[first_ - 1];
      table_.body = {{above.text.end(), table_.body.text.end()}, above.line + 1 + std::ranges::count(above.text, '\n')};
      take_line(table_.body.text);
      if (!points && (first_ > 1 || options_.columns.empty()))
        source_.note("the numbers start below " + in_quotes(above.text));
    }
    table_.columns = find_columns(source_, options_.columns, names_, std::max(table_.row_width, names_.size()));
    if (table_.columns.empty()) points ? choose_axes() : choose_all_columns();
    table_.decimal =
        options_.decimal ? options_.decimal : find_decimal_mark(source_, table_, std::span(rows_).subspan(first_));
    return table_;
  }

 private:
  /// The cells of `row` that lie where a typical row has numbers.
  [[nodiscard]] Cells values_of(const Row& row) const {
    Cells cells;
    for (size_t i = 0; i < table_.numeric.size(); ++i) {
      if (table_.numeric[i]) cells.push_back(row.cell(i));
    }
    return cells;
  }

  /// The typical row has numbers where most rows have them.
  void find_typical_row() {
    std::map<std::vector<bool>, size_t> counts;
    std::pair<size_t, ptrdiff_t> best;
    for (const Row& row : rows_) {
      std::vector<bool> numeric(row.width);
      for (size_t i = 0; i < row.width; ++i) numeric[i] = is_number(row.cell(i));
      while (!numeric.empty() && !numeric.back()) numeric.pop_back();
      const std::pair score{++counts[numeric], std::count(numeric.begin(), numeric.end(), true)};
      if (numeric.empty() || score <= best) continue;
      best = score;
      typical_ = &row;
      table_.numeric = numeric;
    }
    if (rows_.empty() || (typical_ == nullptr && !comments_.empty()))
      refuse_row(source_, comments_.back(), "is a comment, and no row has numbers; if it is a row, add --comments no");
    if (typical_ == nullptr) refuse_row(source_, rows_.back(), "is not numbers, and no row above it is");
    table_.row_cells = typical_->ends.size();
    table_.row_width = typical_->width;
    const Row& first = rows_[first_ = first_numbers(0)];
    for (size_t i = 0; i < table_.row_cells; ++i)
      table_.labelled |= !table_.is_numeric(i) && !(first.cell(i).empty() && typical_->cell(i).empty());
  }

  /// The first row from `index` on that has a number wherever a typical row has one.
  [[nodiscard]] size_t first_numbers(size_t index) const {
    for (; index < rows_.size(); ++index) {
      const Row& row = rows_[index];
      const bool title = table_.delimiter == ' ' && row.width > table_.row_width && !is_number(row.cell(row.width - 1));
      if (!title && std::ranges::all_of(values_of(row), is_number)) break;  // A title may start so: "2024 results".
    }
    return index;
  }

  /// Has words, and no values, above the numbers.
  [[nodiscard]] bool is_heading(const Row& row) const {
    const Cells cells = values_of(row);
    return std::ranges::none_of(cells, is_number) && std::ranges::none_of(cells, is_missing_value) &&
           !std::ranges::all_of(cells, may_be_value);
  }

  /// A heading as wide as the table, or pandas' ",0,1,2". A title has spaces in it, or commas with spaces after them.
  [[nodiscard]] bool is_header(const Row& row) const {
    bool by_pandas = row.width == table_.row_width && row.cell(0).empty();
    for (size_t i = 1; i < row.width; ++i) by_pandas &= whole_number(row.cell(i)) == i - 1;
    const bool prose = table_.delimiter == ' ' || (row.has_spaced_comma() && !typical_->has_spaced_comma());
    return by_pandas ||
           (is_heading(row) && (prose ? row.width == table_.row_width : row.width >= table_.numeric.size()));
  }

  /// R writes no cell above its row names, which are quoted, or are words before a tab.
  [[nodiscard]] bool is_r_header(const Row& row) const {
    const bool quoted = row.text.starts_with('"') && typical_->text.starts_with('"') && !typical_->text.ends_with('"');
    return row.ends.size() + 1 == table_.row_cells &&
           (quoted || (table_.delimiter == '\t' && !table_.is_numeric(0) && !is_number(row.cell(row.width - 1))));
  }

  /// Below the header, "m/s" is a unit, but "about 5" and "Ann,absent" are data.
  [[nodiscard]] bool is_units(const Row& row) const {
    for (size_t i = 0; i < row.width; ++i) {
      const std::string_view label = table_.is_numeric(i) ? "" : row.cell(i);
      const bool above_dates = may_be_value(typical_->cell(i)) && !may_be_value(label);
      if (!label.empty() && label.find_first_of("-:[(") != 0 && !above_dates) return false;
    }
    return is_heading(row) && (table_.row_width > 1 || std::ranges::none_of(split(row.text, ' '), is_number));
  }

  /// Leaves `first_` at the row below the header and its units, so that a damaged row there is reported as one.
  void find_header() {
    // A name that the user asks for marks the header, whatever is above it.
    const auto has_wanted_name = [&](const Row& row) {
      const auto is_wanted = [&](auto cell) {
        return !whole_number(cell) && std::ranges::count(options_.columns, cell);
      };
      return std::ranges::any_of(row.cells(), is_wanted) && is_heading(row);
    };
    const size_t named = std::ranges::find_if(rows_, has_wanted_name) - rows_.begin();
    const size_t top = named < rows_.size() && first_numbers(named) < rows_.size() ? named : 0;
    const size_t numbers = first_ = first_numbers(top);
    // Otherwise it is the nearest to the numbers, unless one above it has only units or damaged rows below it.
    std::optional<size_t> header;
    for (size_t i = numbers; i-- > top && options_.header != false;) {
      if (header && (rows_[i].line + 1 != rows_[i + 1].line || (!table_.labelled && !is_header(rows_[i])))) break;
      const bool title_above_name = header && table_.row_width == 1 && is_units(rows_[*header]);
      if ((is_header(rows_[i]) && !title_above_name) || (i + 1 == numbers && is_r_header(rows_[i]))) header = i;
    }
    const auto is_wide = [&](const Row& row) { return row.width >= table_.numeric.size(); };
    if (options_.header == true && !header) header = std::ranges::find_if(rows_, is_wide) - rows_.begin();
    for (size_t i = 0; i < header.value_or(numbers); ++i) refuse_if_data(rows_[i], header.has_value());
    if (!header && !options_.header && numbers + 1 < rows_.size() && may_be_names())
      refuse_row(source_, rows_[numbers], "may be names or numbers; say which with --header yes or --header no");
    if (!header) return;
    const Row& row = rows_[*header];
    if (is_r_header(row)) names_.emplace_back();
    table_.header_cells = std::max(names_.size() + row.ends.size(), table_.row_cells);
    take_names(row);
    // pandas and R leave their index without a name, and pandas calls such a column "Unnamed: 0" when it reads it.
    const auto is_named = [](const std::string& name) { return !name.empty() && !name.starts_with("Unnamed: "); };
    index_columns_ = std::find_if(names_.begin(), names_.end() - 1, is_named) - names_.begin();
    for (first_ = *header + 1; first_ < numbers && is_units(rows_[first_]);) ++first_;
    if (first_ == rows_.size()) refuse_row(source_, row, "is the header, and no numbers follow it");
  }

  void take_names(const Row& row) {
    for (const std::string_view cell : row.cells()) names_.emplace_back(cell);
  }

  /// A damaged row of data, or a header that does not fit the rows, must not pass for a title.
  void refuse_if_data(const Row& row, bool above_header) const {
    const bool all_values =
        (!above_header || (row.width > 1 && is_number(row.cell(0)))) && std::ranges::all_of(row.cells(), may_be_value);
    const bool same_cells = row.ends.size() == table_.row_cells && (table_.labelled || row.width == table_.row_width);
    const bool short_row = table_.labelled && table_.delimiter != ' ' && std::ranges::any_of(values_of(row), is_number);
    const std::string advice = fmt::format("if it is a title, add --skip {}", row.line);
    if (all_values || (!above_header && (same_cells || short_row || options_.skip_lines == 0U)))
      refuse_row(source_, row, "is not a whole row of numbers; " + advice + ", and if it is a header, --header yes");
    if (above_header || &row != &rows_[first_ - 1] || row.width >= table_.row_width) return;
    const bool title = row.width == 1 || table_.delimiter == ' ' || row.has_spaced_comma();
    // "town people" above "Aue 1,234" is the header of a table that spaces divide.
    const bool spaced = !table_.is_numeric(0) && row.width == 1 && is_number(split(typical_->cell(0), ' ').back());
    if (title && !is_above_index(row) && !spaced) return;
    const std::string names = counted(row.width, "name");
    refuse_row(source_, row, fmt::format("has {}, but the rows have {} values; {}", names, table_.row_width, advice));
  }

  /// R and pandas print no name above their index. It rises, and the names are indented or in lower case.
  [[nodiscard]] bool is_above_index(const Row& row) const {
    Cells index;
    for (const Row& below : std::span(rows_).subspan(first_)) index.push_back(below.cell(0));
    if (row.width + 1 != table_.row_width || index.size() < 2) return false;
    return row.text.starts_with(' ') || (is_rising(index) && (index[1] == "2" || kind_of(row.cell(0)) == 'a'));
  }

  /// Whether the first row of numbers is unlike those below it, as a header would be.
  [[nodiscard]] bool may_be_names() const {
    const Row& first = rows_[first_];
    const std::span below = std::span(rows_).subspan(first_ + 1);
    const auto stands_out = [&](size_t column) {
      const auto kind_in = [column](const Row& row) { return kind_of(row.cell(column)); };
      return std::ranges::count(below, kind_in(first), kind_in) == 0;
    };
    if (table_.labelled && !table_.is_numeric(0) && stands_out(0)) return true;

    const Cells names = values_of(first);
    const Cells next = values_of(below[0]);
    const auto is_year = [](std::string_view cell) { return whole_number(cell).value_or(0) - 1900 <= 200; };
    const bool like_years = table_.row_width == 1 ? next[0].size() == 4 : std::ranges::all_of(next, is_year);
    if (std::ranges::all_of(names, is_year) && !like_years) return true;
    if (first.text.ends_with('"') && !below[0].text.ends_with('"') && table_.is_numeric(first.width - 1)) return true;

    bool unlike = true;  // Integers above fractions, or fractions above integers.
    for (size_t i = 0; i < table_.numeric.size(); ++i) unlike &= !table_.numeric[i] || stands_out(i);
    const auto ends_in_zero = [](const Row& row) { return row.text.ends_with(".0"); };  // Its writer would put 0.0.
    if (names.size() == 1) return unlike && is_rising(names) && std::ranges::any_of(below, ends_in_zero);
    if (!is_rising(names)) return unlike && table_.labelled;
    const bool counting = whole_number(names.back()) == names.size() - 1 && whole_number(next[0]) != names.size();
    return unlike || (table_.delimiter != ' ' && (counting || table_.labelled));
  }

  void choose_all_columns() {
    for (size_t column = 0; column < std::max(table_.row_cells, table_.header_cells); ++column) {
      const bool filled = std::any_of(rows_.begin() + ptrdiff_t(first_), rows_.end(),
                                      [&](const Row& row) { return !row.cell(column).empty(); });
      const bool named = column >= index_columns_ && column < names_.size() && !names_[column].empty();
      if (filled && column < index_columns_)
        source_.note(fmt::format("left out column {}, the unnamed index", column + 1));
      if (!filled || column >= index_columns_) (filled || named ? table_.columns : table_.unused).push_back(column);
    }
    if (table_.columns.empty()) refuse_row(source_, *typical_, "has a number only in its index");
  }

  /// Those named x, y and z, or else the first three with numbers. A chemist's file has the element before them.
  void choose_axes() {
    const std::vector<std::string> axes{"x", "y", "z"};
    const auto is_named = [&](const std::string& axis) { return std::ranges::count(names_, axis, lower_case) != 0; };
    std::vector<size_t>& columns = table_.columns;
    if (std::ranges::all_of(axes, is_named)) columns = find_columns(source_, axes, names_, names_.size());
    for (size_t column = index_columns_; column < table_.numeric.size() && columns.size() < 3; ++column) {
      if (!columns.empty() || (!typical_->cell(column).empty() && may_be_value(typical_->cell(column))))
        columns.push_back(column);
    }
    if (columns.size() < 3) refuse_row(source_, *typical_, "is not the three numbers of a point");
    if (table_.row_width != 3)
      source_.note(fmt::format("took x, y, z from columns {}, {}, {}", columns[0] + 1, columns[1] + 1, columns[2] + 1));
  }

  const Source& source_;
  const ReadOptions& options_;
  TextTable table_;
  std::vector<Row> rows_;  ///< The first that are neither empty nor comments.
  std::vector<Row> comments_;
  const Row* typical_ = nullptr;
  size_t first_ = 0;
  std::vector<std::string> names_;
  size_t index_columns_ = 0;
};

}  // namespace

TextTable find_table(const Source& source, Lines lines, bool points) { return TableFinder(source, lines).find(points); }

std::optional<char> find_decimal_mark(const Source& source, const TextTable& table, std::span<const Row> rows,
                                      bool below_integers) {
  std::optional<char> mark;
  std::optional<std::pair<std::string, std::string_view>> doubt;
  for (size_t column = 0; column < table.numeric.size(); ++column) {
    const auto is_plain = [&](const Row& row) {
      return whole_number(row.cell(column).substr(row.cell(column).starts_with('-') ? 1 : 0)).has_value();
    };
    const bool integers = below_integers || std::ranges::any_of(rows, is_plain);
    for (const Row& row : table.numeric[column] ? rows : rows.first(0)) {
      const std::string_view cell = row.cell(column);
      if (cell.find_first_of(".,") == cell.npos || !is_number(cell)) continue;
      if (plain_number(cell, ',').empty()) return '.';
      if (plain_number(cell, '.').empty()) return ',';
      // Three digits follow the mark. A point is a decimal one, unless it comes with semicolons or plain integers.
      mark = '.';
      if (!doubt && (integers || table.delimiter == ';' || cell.find(',') != cell.npos) &&
          std::ranges::count(table.columns, column) != 0)
        doubt = {row.place(column), cell};
    }
  }
  if (!doubt) return mark;
  source.refuse(doubt->first,
                in_quotes(doubt->second) +
                    " may be a fraction, or thousands; give the decimal mark with --decimal point or --decimal comma");
}

}  // namespace twinbench::files
