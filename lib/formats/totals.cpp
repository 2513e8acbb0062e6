#include "formats/totals.hpp"

#include <cmath>

#include "math/random.hpp"

namespace latent::formats {
namespace {

using Row = std::span<const double>;

/// The last decimal place that `value` uses: 0.01 for 2.35, and 1 for 200.
double last_place(double value) {
    double place = 1;
    while (std::abs(std::remainder(value, place)) > 1e-13 * std::abs(value)) place /= 10;
    return place;
}

/// Some values of a column.
struct Sample {
    /// The chance that one of them lies in a `window` about `value`. Ties raise it.
    double chance_of(double value, double window) const {
        if (value == 0 || values.empty()) return 1;
        const auto [low, high] = std::ranges::minmax(values);
        const auto ties = static_cast<double>(std::ranges::count(values, value) - 1);
        return std::max(2 * window / (high - low), ties / static_cast<double>(values.size()));
    }

    std::vector<double> values;
    double place = 1;  ///< the finest that they use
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
struct Match {
    Index row;
    Index others;
    double chance = 1;  ///< that an ordinary row would agree as closely
    Index sums = 0;     ///< columns
    Index means = 0;    ///< columns, without those in which most values would agree
    Index misses = 0;

    bool is_total() const { return misses == 0 && chance < 1e-2 && (sums > 0 || means > 1); }
    /// Of fewer values, such as 10, 20, 30, one is often the sum of the others.
    bool sums_many() const { return others > 2 && others * sums > 5; }
};

/// Compares `row` with the rows that `all` has beyond `less`, until too many columns have missed.
Match compare(Index number, Row row, const Sums& all, const Sums& less,
              std::span<const Sample> samples, Index most_misses = 0) {
    Match match{number, all.rows - less.rows};
    for (std::size_t j = 0; j < row.size() && match.misses <= most_misses; ++j) {
        const double count = all.counts[j] - less.counts[j];
        if (std::isnan(row[j]) || count < 2) continue;
        const double sum = all.sums[j] - less.sums[j];
        const double off_sum = std::abs(row[j] - sum);
        const double off_mean = std::abs(row[j] - sum / count);
        const double place = std::max(samples[j].place, 1e-12 * std::abs(all.sums[j]));
        double chance = 1;
        // Each value may have been rounded after they were added up.
        if (off_sum < off_mean && off_sum * off_sum <= (count + 1) * place * place) {
            chance = std::max(place, 2 * off_sum) / std::abs(sum);
            ++match.sums;
        } else if (off_mean < 0.51 && off_mean < 0.51 * std::max(place, last_place(row[j]))) {
            const double window = std::max(std::min(place, last_place(row[j])), 2 * off_mean);
            chance = samples[j].chance_of(row[j], window);
            match.means += chance < 0.5 ? 1 : 0;
        } else {
            ++match.misses;
        }
        match.chance *= std::min(chance, 1.0);
    }
    return match;
}

/// Looks for totals that follow their rows, or if `upwards`, that precede them.
Totals scan(const RowSource& table, std::span<const Sample> samples, bool upwards) {
    const Sums none(table.columns());
    Sums all = none;
    Sums earlier_groups = none;
    Sums totals = none;
    std::vector<Match> matches;
    Totals found;
    bool certain = false;
    const auto visit = [&](Index number, Row row) {
        const bool last = number == (upwards ? 0 : table.rows() - 1);
        Match match = compare(number, row, all, earlier_groups, samples);
        for (const Sums* less : {&std::as_const(totals), &none}) {
            if (!match.is_total() && totals.rows > 0)
                match = compare(number, row, all, *less, samples);
        }
        if (last && !match.is_total()) {
            const Match most = compare(number, row, all, totals, samples, table.columns());
            if (most.sums_many() && most.sums > most.misses && most.misses > 0 &&
                most.chance < 1e-6)
                found = {{number}, false};
        }
        all.add(row);
        if (!match.is_total()) return;
        // Within the table there are as many chances of a coincidence as rows.
        const bool seldom = match.chance * static_cast<double>(last ? 1 : table.rows()) < 1e-4;
        const bool proof =
            last ? (match.sums == 0 ? seldom && match.others > 2 : match.sums_many()) ||
                       (seldom && !matches.empty())
                 : seldom && match.sums_many();
        certain |= proof;
        if (proof || match.chance < 1e-4) matches.push_back(match);
        totals.add(row);
        earlier_groups = all;
    };
    const Index step = block_rows(table.columns());
    for (Index done = 0; done < table.rows(); done += step) {
        const Index count = std::min(step, table.rows() - done);
        const Index first = upwards ? table.rows() - done - count : done;
        const Array block = table.block(first, count);
        for (Index k = 0; k < count; ++k) {
            const Index i = upwards ? count - 1 - k : k;
            visit(first + i, block.matrix<double>().row(i));
        }
    }
    if (!certain) return found;
    found = {};
    for (const Match& match : matches) found.rows.push_back(match.row);
    std::ranges::sort(found.rows);
    return found;
}

}  // namespace

Totals find_totals(const RowSource& table) {
    std::vector<Sample> samples(table.columns());
    const Matrix<double> some = take(table, Random(0, "totals").spread(table.rows(), 64));
    for (Index i = 0; i < some.rows(); ++i) {
        for (Index j = 0; j < some.columns(); ++j) {
            if (!std::isfinite(some(i, j))) continue;
            samples[j].values.push_back(some(i, j));
            samples[j].place = std::min(samples[j].place, last_place(some(i, j)));
        }
    }
    const Totals below = scan(table, samples, false);
    return below.rows.empty() ? scan(table, samples, true) : below;
}

}  // namespace latent::formats
