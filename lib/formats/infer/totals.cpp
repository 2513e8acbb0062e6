#include "formats/infer/totals.hpp"

#include <cmath>

#include "math/random.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

using Row = std::span<const double>;

// Significance levels for the probability that a match is a coincidence.
constexpr double weak_significance = 1e-2;
constexpr double strong_significance = 1e-4;

struct Totals {
    std::vector<Index> rows{};  ///< ascending
    bool in_all_columns = true;
};

bool is_nearly_whole(double value) {
    return !(std::abs(value - std::rint(value)) > 1e-13 * std::abs(value));
}

/// The last decimal place that `value` uses: 0.01 for 2.35, and 1 for 200.
double last_place(double value) {
    double place = 1;
    for (; !is_nearly_whole(value); value *= 10) place /= 10;
    return place;
}

/// A sample of a column's values.
struct ColumnSample {
    /// The chance that one of them lies in a `window` about `value`. Ties raise it.
    double probability_near(double value, double window) const {
        if (value == 0 || values.empty()) return 1;
        const auto [low, high] = std::ranges::minmax(values);
        const auto ties = static_cast<double>(std::ranges::count(values, value) - 1);
        return std::max(2 * window / (high - low), ties / static_cast<double>(values.size()));
    }

    std::vector<double> values;
    double place = 1;  ///< the finest decimal place that they use
};

/// The sum and the count of each column, over some rows.
struct Sums {
    explicit Sums(Index width) : sums(width), counts(width) {}

    void add(Row row) {
        for (std::size_t j = 0; j < row.size(); ++j) {
            sums[j] += std::isnan(row[j]) ? 0 : row[j];
            counts[j] += std::isnan(row[j]) ? 0 : 1;
        }
        rows += std::ranges::any_of(row, [](double value) { return std::abs(value) > 0; }) ? 1 : 0;
    }

    std::vector<double> sums;
    std::vector<double> counts;
    Index rows = 0;  ///< that add anything
};

/// How a row agrees with the sums or means of some others.
struct TotalMatch {
    Index others;       ///< rows
    double chance = 1;  ///< that an ordinary row would agree as closely
    Index sums = 0;     ///< columns
    Index means = 0;    ///< columns, without those in which most values would agree
    Index misses = 0;

    bool is_total() const {
        return misses == 0 && chance < weak_significance && (sums > 0 || means > 1);
    }
    /// Of fewer values, such as 10, 20, 30, one is often the sum of the others.
    bool sums_many() const { return others > 2 && others * sums > 5; }
};

/// Compares `row` with the rows that `all` has beyond `less`, until too many columns have missed.
TotalMatch compare(Row row, const Sums& all, const Sums& less,
                   std::span<const ColumnSample> samples, Index most_misses = 0) {
    TotalMatch match{all.rows - less.rows};
    for (std::size_t j = 0; j < row.size() && match.misses <= most_misses; ++j) {
        const double count = all.counts[j] - less.counts[j];
        if (std::isnan(row[j]) || count < 2) continue;
        const double sum = all.sums[j] - less.sums[j];
        const double off_sum = std::abs(row[j] - sum);
        const double off_mean = std::abs(row[j] - sum / count);
        const double place = std::max(samples[j].place, 1e-12 * std::abs(all.sums[j]));
        // The total may be shown with fewer digits, and the rows rounded after they were added up.
        const auto is_rounded = [&](double off) {
            constexpr double half = 0.51;  // of a decimal place, with room for binary rounding
            return off < half * place || (off < half && is_nearly_whole(row[j] / (10 * place)) &&
                                          off < half * last_place(row[j]));
        };
        double chance = 1;
        if (off_sum < off_mean &&
            (off_sum * off_sum <= (count + 1) * place * place || is_rounded(off_sum))) {
            chance = std::max(place, 2 * off_sum) / std::abs(sum);
            ++match.sums;
        } else if (is_rounded(off_mean)) {
            const double window = std::max(std::min(place, last_place(row[j])), 2 * off_mean);
            chance = samples[j].probability_near(row[j], window);
            match.means += chance < 0.5 ? 1 : 0;
        } else {
            ++match.misses;
        }
        match.chance *= std::min(chance, 1.0);
    }
    return match;
}

/// Scans a table from one end for rows that are the sum or mean of earlier ones.
class TotalsScanner {
public:
    /// `whole` has all rows, if they are known.
    TotalsScanner(Index rows, std::span<const ColumnSample> samples, const Sums* whole)
        : rows_(rows), samples_(samples), whole_(whole), none_(std::ssize(samples)) {}

    void visit(Index number, Row row) {
        const Index left = rows_ - ++seen_;
        const TotalMatch match = best_match(row);
        if (left == 0 && !match.is_total()) {
            const TotalMatch most = compare(row, all_, totals_, samples_, std::ssize(row));
            if (most.sums_many() && most.sums > most.misses && most.misses > 0 &&
                most.chance < weak_significance * strong_significance)
                partial_ = {{number}, false};
        }
        // Other summaries, such as a maximum, may stand between the rows and their total.
        if (left < footer && 2 * left < all_.rows - 2) before_footer_.push_back(all_);
        all_.add(row);
        if (!match.is_total()) return;

        const bool significant = is_significant(match, left);
        certain_ |= significant;
        if (significant || match.chance < strong_significance) found_.push_back(number);
        totals_.add(row);
        earlier_groups_ = all_;
    }

    const Sums& all() const { return all_; }

    Totals result() const {
        if (!certain_) return partial_;
        Totals totals{found_};
        std::ranges::sort(totals.rows);
        return totals;
    }

private:
    /// The lines at an end that may be summaries.
    static constexpr Index footer = 6;

    /// A Bonferroni correction: the further from the end a row is, the more rows were tried. Means
    /// count only near the end, as ordinary rows lie about them.
    bool is_significant(const TotalMatch& match, Index left) const {
        const Index tries = left == 0 ? 1 : left < footer ? footer : rows_;
        const double chance = match.chance * static_cast<double>(tries);
        if (left >= footer) return match.sums_many() && chance < strong_significance;
        if (match.sums_many()) return chance < weak_significance;
        const bool ends_groups = left == 0 && !found_.empty();
        return chance < strong_significance &&
               (ends_groups || (match.sums == 0 && match.others > 2));
    }

    TotalMatch best_match(Row row) const {
        TotalMatch match = compare(row, all_, earlier_groups_, samples_);
        const auto try_also = [&](const Sums& all, const Sums& less) {
            if (!match.is_total()) match = compare(row, all, less, samples_);
        };
        if (totals_.rows > 0) try_also(all_, totals_);
        if (totals_.rows > 0) try_also(all_, none_);
        for (const Sums& above : before_footer_) try_also(above, none_);
        // The sum of all other rows, wherever it stands, is half of the whole.
        if (whole_ && std::abs(2 * row[0] - whole_->sums[0]) < 0.01 * std::abs(row[0])) {
            Sums own = none_;
            own.add(row);
            try_also(*whole_, own);
        }
        return match;
    }

    Index rows_;
    std::span<const ColumnSample> samples_;
    const Sums* whole_;
    Sums none_;
    Sums all_ = none_;
    Sums earlier_groups_ = none_;
    Sums totals_ = none_;
    std::vector<Sums> before_footer_;
    Index seen_ = 0;
    std::vector<Index> found_;
    bool certain_ = false;
    Totals partial_;
};

Totals find_totals(const RowSource& table) {
    std::vector<ColumnSample> samples(table.columns());
    constexpr Index sample_rows = 64;  // enough to show the precision and the range
    const Matrix<double> some =
        take(table, Random(0, "totals").stratified(table.rows(), sample_rows));
    for (Index i = 0; i < some.rows(); ++i) {
        for (Index j = 0; j < some.columns(); ++j) {
            if (!std::isfinite(some(i, j))) continue;
            samples[j].values.push_back(some(i, j));
            samples[j].place = std::min(samples[j].place, last_place(some(i, j)));
        }
    }
    TotalsScanner down(table.rows(), samples, nullptr);
    for_each_block(table, [&](Index first, const Array& block) {
        const auto rows = block.matrix<double>();
        for (Index i = 0; i < rows.rows; ++i) down.visit(first + i, rows.row(i));
    });
    if (!down.result().rows.empty()) return down.result();

    TotalsScanner up(table.rows(), samples, &down.all());
    const Index step = block_rows(table.columns());
    for (Index end = table.rows(); end > 0; end -= step) {
        const Index first = std::max<Index>(end - step, 0);
        const Array block = table.block(first, end - first);
        const auto rows = block.matrix<double>();
        for (Index i = rows.rows - 1; i >= 0; --i) up.visit(first + i, rows.row(i));
    }
    return up.result();
}

}  // namespace

void refuse_totals(const RawTable& raw, const TableLayout& layout, const Lines& lines,
                   Progress& progress) {
    std::vector<Index> features;
    for (Index j = 0; j < layout.width; ++j) {
        if (is_default_feature(raw.columns[j])) features.push_back(j);
    }
    if (features.empty()) return;
    const auto [rows, in_all_columns] = find_totals(*with_columns(raw.numbers, features));
    if (rows.empty()) return;
    std::vector<Index> numbers;
    Strings places;
    Index row = 0;
    layout.for_each_row(lines, [&, &rows = rows](const Line& line) {
        if (!std::ranges::binary_search(rows, row++)) return;
        numbers.push_back(line[0].line);
        const std::string place =
            lines.is_transposed() ? "a column" : fmt::format("line {}", line[0].line);
        places.push_back(fmt::format("{} ({})", place, in_quotes(line[0].text())));
    });
    const std::string advice = lines.is_transposed() ? "delete what is no observation"
                                                     : "leave out what is no row with " +
                                                           lines.text().skip_option(numbers);
    if (!in_all_columns)
        return progress.warn(
            fmt::format("{} holds the totals of most features; {}", places[0], advice));
    throw Error("{} {} the totals or means of others; {}, or use --keep-totals", listed(places),
                rows.size() > 1 ? "hold" : "holds", advice);
}

}  // namespace latent::formats
