#include "gmm/search/subsample.hpp"

#include "math/linear_algebra.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

constexpr double small_table_work = 9e10;  // operations: a second or so
constexpr double table_passes = 50;        // what the search of a large table may cost
constexpr double min_passes = 30;
constexpr double max_cached_columns = 16'384;  // a tile of longer rows does not stay in the cache
constexpr double max_passes = 6000;
constexpr double wanted_passes = 1400;  // a subsample is enlarged only while it gets this many
constexpr double min_subsample_rows = 4096;
constexpr double ample_subsample_rows = 30'000;
constexpr double max_subsample_values = 16e6;    // bounds its memory
constexpr Index max_pool_rows = Index{1} << 20;  // bounds the memory and time of sampling
constexpr Index pool_rows_per_class = 256;

// Fractions of the subsample's size. That for the classes comes on top of the others.
constexpr double fraction_by_weight = 0.7;
constexpr double fraction_for_outliers = 0.15;  // the least likely 1% of the rows
constexpr double fraction_by_component = 0.15;
constexpr double fraction_by_class = 0.2;

/// Stratified sampling with unequal inclusion probabilities, from a pool of rows. The pool of a
/// huge table is itself a sample, plus the distinct rows and the first rows of each class.
class RowSampler {
public:
    RowSampler(const Problem& whole, Index size)
        : data_(whole.data), classes_(whole.classes), size_(static_cast<double>(size)) {
        const auto& needed = whole.distinct_rows;
        const auto spread = Random(0, "pool").stratified(data_.rows->rows(), max_pool_rows);
        const double pool_fraction =
            static_cast<double>(spread.size()) / static_cast<double>(data_.rows->rows());
        std::vector<Index> certain = needed;
        std::vector<Index> taken(classes_);
        for (Index row = 0; row < data_.supervision.partial_labels.size(); ++row) {
            const Index label = data_.supervision.label(row);
            if (label >= 0 && taken[label]++ < pool_rows_per_class &&
                !std::ranges::binary_search(needed, row))
                certain.push_back(row);
        }
        std::ranges::sort(certain);
        std::ranges::set_union(spread, certain, std::back_inserter(pool_));
        weights_.reserve(pool_.size());
        for (const Index row : pool_) {
            const double probability = std::ranges::binary_search(certain, row) ? 1 : pool_fraction;
            weights_.push_back(data_.supervision.weight(row) / probability);
        }
        inclusion_.resize(pool_.size());
        for (const Index row : needed)
            inclusion_[std::ranges::lower_bound(pool_, row) - pool_.begin()] = 1;
    }

    const std::vector<Index>& pool() const { return pool_; }

    /// Allocates a fraction of the subsample equally among strata (−1: none), and within by weight.
    void allocate(double fraction, Index strata, const auto& stratum_of) {
        std::vector<double> masses(strata + 1);
        for (Index i = 0; i < std::ssize(pool_); ++i) masses[stratum_of(i) + 1] += weights_[i];
        const double each = fraction * size_ / static_cast<double>(strata);
        for (Index i = 0; i < std::ssize(pool_); ++i) {
            if (stratum_of(i) >= 0) inclusion_[i] += each * weights_[i] / masses[stratum_of(i) + 1];
        }
    }

    void allocate_by_weight_and_class(double fraction) {
        allocate(fraction, 1, [](Index /*row*/) { return 0; });
        const auto label = [&](Index i) { return data_.supervision.label(pool_[i]); };
        if (classes_ > 0) allocate(fraction_by_class, classes_, label);
    }

    /// Draws one row from each unit interval of the cumulative inclusion probability.
    Observations draw(Random& random) const {
        std::vector<Index> rows;
        std::vector<double> weights;
        double cumulative = 0;
        double interval = 0;
        double next = random.uniform();
        for (Index i = 0; i < std::ssize(pool_); ++i) {
            if (inclusion_[i] < 1) {
                cumulative += inclusion_[i];
                if (cumulative <= next) continue;
                next = ++interval + random.uniform();
            }
            rows.push_back(pool_[i]);
            weights.push_back(weights_[i] / std::min(inclusion_[i], 1.0));
        }
        return {rows_of(gathered(*data_.rows, rows)),
                {Array::of(weights), data_.supervision.select(rows).partial_labels},
                data_.has_missing};
    }

private:
    const Observations& data_;
    Index classes_;
    double size_;
    std::vector<Index> pool_;
    std::vector<double> weights_;    // sample weight over the probability of being in the pool
    std::vector<double> inclusion_;  // 1 or more is certain
};

}  // namespace

SearchBudget::SearchBudget(const Problem& problem, const ModelSpec& spec) {
    const Observations& data = problem.data;
    const auto all = static_cast<double>(data.rows->rows());
    const auto width = static_cast<double>(problem.columns.size());
    const auto categorical = static_cast<double>(problem.levels.size());
    const auto components = static_cast<double>(spec.components);
    const bool matrices = has_matrices(spec.model) && width > 0;
    const double per_value_read = width > max_cached_columns ? 120 : 20;
    // The operations of the E-step for one row, and of the M-step.
    const double per_row =
        components * ((matrices ? width * width + 4 * width : 6 * width) + 6 * categorical + 30) +
        per_value_read * (width + categorical);
    const bool eigenvectors = spec.model >= Covariance::eve && spec.model <= Covariance::vev;
    const double per_m_step =
        per_row * (matrices ? (eigenvectors ? 100 : 20) * width : 30) + 2e4 * components;
    const double slowdown = relative_cost(data);

    double work = table_passes * all * per_row;
    if (data.rows->rows() < large_table) work = std::max(small_table_work, work);
    const double rows_per_component = matrices ? 20 * width + 60 : 100;
    const double needed = std::max(min_subsample_rows, components * rows_per_component);
    const double affordable =
        std::min(work / wanted_passes / (per_row * slowdown), ample_subsample_rows);
    const auto limited = [&](double wanted) {
        const double size = std::min(
            wanted, std::max(max_subsample_values / (width + categorical), 20 * components));
        return static_cast<Index>(all > 1.5 * size ? size : all);  // else it saves too little
    };
    min_rows = limited(needed);
    rows = limited(std::max(needed, affordable));
    cost = static_cast<double>(rows) * per_row * slowdown + per_m_step;
    passes = std::clamp(work / cost, min_passes, max_passes);
}

Subsample::Subsample(const Problem& whole, const Observations& drawn)
    : problem(whole.in_search_arithmetic()),
      fraction(static_cast<double>(drawn.rows->rows()) /
               static_cast<double>(whole.data.rows->rows())),
      frequencies(whole.levels, 1) {
    problem.data = drawn;
    points = drawn.rows->all().to_matrix();
    const Index width = std::ssize(whole.columns);
    codes = copy_of<double>(points.view().column_range(width, frequencies.columns()));
    if (codes.columns() > 0) points = copy_of<double>(points.view().column_range(0, width));
    for (Index i = 0; i < size(); ++i) {
        weights.push_back(drawn.supervision.weight(i));
        labels.push_back(drawn.supervision.label(i));
        for (Index d = 0; drawn.has_missing && d < points.columns(); ++d) {
            if (std::isnan(points(i, d))) points(i, d) = whole.columns[d].mean;
        }
        for (Index c = 0; c < codes.columns(); ++c) {
            const Index level = frequencies.position(c, codes(i, c));
            if (level >= 0) frequencies.probabilities(0, level) += weights[i];
        }
    }
    frequencies.normalise();
}

void Subsample::add_indicators(Index row, double weight, std::span<double> sums) const {
    for (Index c = 0; c < codes.columns(); ++c) {
        if (const Index level = frequencies.position(c, codes(row, c)); level >= 0) {
            sums[level] += weight;
        } else {
            add_scaled(sums.subspan(frequencies.offsets[c], frequencies.levels[c]), weight,
                       frequencies.of(0, c));
        }
    }
}

double Subsample::expected_gap(const ModelSpec& spec) const {
    const Index parameters =
        free_parameters(spec.model, spec.components, points.columns(), false, problem.levels);
    return fraction == 1 ? 0 : static_cast<double>(parameters) / static_cast<double>(size());
}

Subsample simple_subsample(const Problem& whole, Index size, Random random) {
    const Observations& all = whole.data;
    if (size == all.rows->rows())
        return {whole, {in_memory(all.rows), all.supervision, all.has_missing}};
    RowSampler sampler(whole, size);
    sampler.allocate_by_weight_and_class(1);
    return {whole, sampler.draw(random)};
}

Subsample importance_subsample(const Problem& whole, Index size, const Mixture& pilot,
                               Random random) {
    RowSampler sampler(whole, size);
    const Scorer scorer(pilot, whole.in_search_arithmetic().arithmetic);
    std::vector<float> scores;
    std::vector<std::int32_t> clusters;
    const Rows pool = with_rows(whole.data.rows, sampler.pool());
    for_each_own_block(*pool, [&](Index /*first*/, const Array& block) {
        const Scores part = scorer(block, ScoreDetail::clusters);
        scores.insert(scores.end(), part.gaussian_part.begin(), part.gaussian_part.end());
        clusters.insert(clusters.end(), part.clusters.begin(), part.clusters.end());
    });
    scores = ranks::all_gather(std::move(scores));
    clusters = ranks::all_gather(std::move(clusters));
    auto ranked = scores;
    const auto percentile = ranked.begin() + std::ssize(ranked) / 100;
    std::ranges::nth_element(ranked, percentile);

    sampler.allocate_by_weight_and_class(fraction_by_weight);
    sampler.allocate(fraction_for_outliers, 1,
                     [&](Index i) { return scores[i] <= *percentile ? 0 : -1; });
    sampler.allocate(fraction_by_component, pilot.components(),
                     [&](Index i) { return clusters[i]; });
    Subsample sample(whole, sampler.draw(random));
    sample.validation_sample = sampler.draw(random);
    return sample;
}

}  // namespace latent::gmm
