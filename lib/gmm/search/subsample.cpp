#include "gmm/search/subsample.hpp"

#include "gmm/em/e_step.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

struct Pool {
    std::vector<Index> rows;
    std::vector<double> chances;  // with which each was drawn
};

/// The rows that a sample is drawn from. Of a vast table they are themselves a sample, with the
/// first rows of each class and those that are `needed` added.
Pool pool_of(const Problem& whole, std::span<const Index> needed) {
    const Index rows = whole.data.rows->rows();
    auto spread = Random(0, "pool").spread(rows, Index{1} << 20);
    const double chance = static_cast<double>(spread.size()) / static_cast<double>(rows);
    if (chance == 1) return {std::move(spread), std::vector(rows, 1.0)};

    std::vector<Index> certain(needed.begin(), needed.end());
    std::vector<Index> taken(whole.classes);
    for (Index row = 0; row < whole.data.supervision.partial_labels.size(); ++row) {
        const Index pin = whole.data.supervision.pin(row);
        if (pin >= 0 && taken[pin]++ < 256 && !std::ranges::binary_search(needed, row))
            certain.push_back(row);
    }
    std::ranges::sort(certain);
    Pool pool;
    std::ranges::set_union(spread, certain, std::back_inserter(pool.rows));
    pool.chances.reserve(pool.rows.size());
    for (const Index row : pool.rows)
        pool.chances.push_back(std::ranges::binary_search(certain, row) ? 1 : chance);
    return pool;
}

/// The expected number of draws of each row in the pool.
class Claims {
public:
    Claims(const Problem& whole, Index size, std::span<const Index> needed)
        : whole_(whole),
          size_(static_cast<double>(size)),
          pool_(pool_of(whole, needed)),
          claims_(pool_.rows.size()) {
        for (const Index row : needed)
            claims_[std::ranges::lower_bound(pool_.rows, row) - pool_.rows.begin()] = 1;
    }

    const std::vector<Index>& rows() const { return pool_.rows; }

    /// Shares a part of the sample equally among groups, and within each by weight. −1 is no group.
    template <class Group>
    void add(double part, Index groups, const Group& group_of) {
        const auto weight = [&](Index i) {
            return whole_.data.supervision.weight(pool_.rows[i]) / pool_.chances[i];
        };
        std::vector<double> masses(groups + 1);
        for (Index i = 0; i < std::ssize(claims_); ++i) masses[group_of(i) + 1] += weight(i);
        const double each = part * size_ / static_cast<double>(groups);
        for (Index i = 0; i < std::ssize(claims_); ++i) {
            if (group_of(i) >= 0) claims_[i] += each * weight(i) / masses[group_of(i) + 1];
        }
    }

    void add_for_all(double part) {
        add(part, 1, [](Index /*row*/) { return 0; });
        if (whole_.classes > 0)
            add(0.2, whole_.classes,
                [&](Index i) { return whole_.data.supervision.pin(pool_.rows[i]); });
    }

    /// One row from each stretch of claims that adds up to 1.
    Observations draw(Random& random) const {
        std::vector<Index> rows;
        std::vector<double> weights;
        double position = 0;
        double stretch = 0;
        double next = random.uniform();
        for (Index i = 0; i < std::ssize(claims_); ++i) {
            if (claims_[i] < 1) {
                position += claims_[i];
                if (position <= next) continue;
                next = ++stretch + random.uniform();
            }
            rows.push_back(pool_.rows[i]);
            weights.push_back(whole_.data.supervision.weight(rows.back()) / pool_.chances[i] /
                              std::min(claims_[i], 1.0));
        }
        return {rows_of(gathered(*whole_.data.rows, rows)),
                {Array::of(weights), whole_.data.supervision.select(rows).partial_labels},
                whole_.data.has_missing};
    }

private:
    const Problem& whole_;
    double size_;
    Pool pool_;
    std::vector<double> claims_;
};

}  // namespace

Sample::Sample(const Problem& whole, const Observations& drawn)
    : problem(whole.roughly()),
      fraction(static_cast<double>(drawn.rows->rows()) /
               static_cast<double>(whole.data.rows->rows())),
      points(drawn.rows->block(0, drawn.rows->rows()).to_matrix()) {
    problem.data = drawn;
    for (Index i = 0; i < size(); ++i) {
        weights.push_back(drawn.supervision.weight(i));
        partial_labels.push_back(drawn.supervision.pin(i));
        for (Index d = 0; drawn.has_missing && d < points.columns(); ++d) {
            if (std::isnan(points(i, d))) points(i, d) = whole.columns[d].mean;
        }
    }
}

double Sample::optimism(const EmResult& fit) const {
    if (!twin) return 0;
    return fit.log_likelihood -
           accumulate(*twin, fit.mixture, fit.arithmetic, 1).statistics.log_likelihood;
}

double Sample::chance_gain(const ModelSpec& design) const {
    if (fraction == 1) return 0;
    return static_cast<double>(
               free_parameters(design.model, design.components, points.columns(), false)) /
           static_cast<double>(size());
}

Sample plain_sample(const Problem& whole, Index size, std::span<const Index> needed,
                    Random random) {
    const Observations& all = whole.data;
    if (size == all.rows->rows())
        return {whole, {in_memory(all.rows), all.supervision, all.has_missing}};
    Claims claims(whole, size, needed);
    claims.add_for_all(1);
    return {whole, claims.draw(random)};
}

Sample guided_sample(const Problem& whole, Index size, std::span<const Index> needed,
                     const Mixture& pilot, Random random) {
    Claims claims(whole, size, needed);
    const Scorer scorer(pilot, whole.rough_arithmetic);
    std::vector<float> scores;
    std::vector<std::int32_t> owners;
    for_each_own_block(
        *with_rows(whole.data.rows, claims.rows()), [&](Index /*first*/, const Array& block) {
            const Scores part = scorer(block);
            scores.insert(scores.end(), part.gaussian_part.begin(), part.gaussian_part.end());
            owners.insert(owners.end(), part.clusters.begin(), part.clusters.end());
        });
    scores = ranks::all_gather(std::move(scores));
    owners = ranks::all_gather(std::move(owners));
    auto ranked = scores;
    const auto hundredth = ranked.begin() + std::ssize(ranked) / 100;
    std::ranges::nth_element(ranked, hundredth);

    claims.add_for_all(0.7);
    claims.add(0.15, 1, [&](Index i) { return scores[i] <= *hundredth ? 0 : -1; });
    claims.add(0.15, pilot.components(), [&](Index i) { return owners[i]; });
    Sample sample(whole, claims.draw(random));
    sample.twin = claims.draw(random);
    return sample;
}

}  // namespace latent::gmm
