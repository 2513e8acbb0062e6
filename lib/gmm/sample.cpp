#include "gmm/sample.hpp"

#include "gmm/accumulate.hpp"
#include "table/selection.hpp"

namespace latent::gmm {
namespace {

/// Each row's expected number of draws.
class Claims {
public:
    Claims(const Problem& whole, Index size)
        : whole_(whole), size_(static_cast<double>(size)), claims_(whole.data.rows->rows()) {}

    /// Shares a part of the sample equally among groups, and within each by weight. −1 is no group.
    template <class Group>
    void add(double part, Index groups, const Group& group_of) {
        const Marks& marks = whole_.data.marks;
        std::vector<double> masses(groups + 1);
        for (Index i = 0; i < std::ssize(claims_); ++i) masses[group_of(i) + 1] += marks.weight(i);
        const double each = part * size_ / static_cast<double>(groups);
        for (Index i = 0; i < std::ssize(claims_); ++i) {
            if (group_of(i) >= 0) claims_[i] += each * marks.weight(i) / masses[group_of(i) + 1];
        }
    }

    void add_for_all(double part) {
        add(part, 1, [](Index /*row*/) { return 0; });
        if (whole_.classes > 0)
            add(0.2, whole_.classes, [&](Index i) { return whole_.data.marks.pin(i); });
    }

    /// One row from each stretch of claims that adds up to 1.
    Sample draw(std::span<const Index> needed, Random& random) {
        for (const Index row : needed) claims_[row] = 1;
        std::vector<Index> rows;
        std::vector<double> chances;
        double position = 0;
        double stretch = 0;
        double next = random.uniform();
        for (Index i = 0; i < std::ssize(claims_); ++i) {
            if (claims_[i] < 1) {
                position += claims_[i];
                if (position <= next) continue;
                next = ++stretch + random.uniform();
            }
            rows.push_back(i);
            chances.push_back(std::min(claims_[i], 1.0));
        }
        return {whole_, rows, chances};
    }

private:
    const Problem& whole_;
    double size_;
    std::vector<double> claims_;
};

}  // namespace

Sample::Sample(const Problem& whole, std::span<const Index> rows, std::span<const double> chances)
    : problem(whole.roughly()),
      fraction(static_cast<double>(rows.size()) / static_cast<double>(whole.data.rows->rows())) {
    const Array values = gathered(*whole.data.rows, rows);
    problem.data.rows = rows_of(values);
    problem.data.marks = whole.data.marks.select(rows);

    points = values.to_matrix();
    for (Index i = 0; i < size(); ++i) {
        weights.push_back(problem.data.marks.weight(i) / (chances.empty() ? 1 : chances[i]));
        pins.push_back(problem.data.marks.pin(i));
        for (Index d = 0; whole.data.gaps && d < points.columns(); ++d) {
            if (std::isnan(points(i, d))) points(i, d) = whole.columns[d].mean;
        }
    }
    if (!chances.empty()) problem.data.marks.weights = Array::of(weights);
}

double Sample::optimism(const Optimum& fit) const {
    if (!twin) return 0;
    return (fit.log_likelihood -
            accumulate(*twin, fit.mixture, fit.arithmetic, 1).statistics.log_likelihood) /
           2;
}

Sample plain_sample(const Problem& whole, Index size, std::span<const Index> needed,
                    Random random) {
    if (size == whole.data.rows->rows()) return {whole, first_indices(size), {}};
    Claims claims(whole, size);
    claims.add_for_all(1);
    return claims.draw(needed, random);
}

Sample guided_sample(const Problem& whole, Index size, std::span<const Index> needed,
                     const Mixture& pilot, Random random) {
    const Scorer scorer(pilot, whole.rough_arithmetic);
    std::vector<float> scores;
    std::vector<std::int32_t> owners;
    for_each_block(*whole.data.rows, [&](Index /*first*/, const Array& block) {
        const Scores part = scorer(block);
        scores.insert(scores.end(), part.gaussian_part.begin(), part.gaussian_part.end());
        owners.insert(owners.end(), part.clusters.begin(), part.clusters.end());
    });
    auto ranked = scores;
    const auto hundredth = ranked.begin() + std::ssize(ranked) / 100;
    std::ranges::nth_element(ranked, hundredth);

    Claims claims(whole, size);
    claims.add_for_all(0.7);
    claims.add(0.15, 1, [&](Index i) { return scores[i] <= *hundredth ? 0 : -1; });
    claims.add(0.15, pilot.components(), [&](Index i) { return owners[i]; });
    Sample sample = claims.draw(needed, random);
    sample.twin = claims.draw(needed, random).problem.data;
    return sample;
}

}  // namespace latent::gmm
