#include <cmath>

#include "gmm/em/e_step.hpp"
#include "gmm/score/scorer.hpp"
#include "math/linear_algebra.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

constexpr Index gappy_width = 5;

gmm::Mixture random_mixture(gmm::Covariance model, Index components) {
    gmm::Mixture mixture(gmm::Covariance::full, components, gappy_width);
    mixture.means = normal_matrix<double>(components, gappy_width, 1);
    for (Index k = 0; k < components; ++k) {
        mixture.weights[k] = static_cast<double>(k + 1);
        std::ranges::copy(cross_product(normal_matrix<double>(7, gappy_width, k + 2)).values(),
                          mixture.covariances.row(k).begin());
    }
    mixture.noise = {2, std::vector(gappy_width, -6.0), {2, 3, 4, 5, 6}};
    mixture.normalise();
    return mixture.as(model);
}

/// One component's view of a row, by the textbook's formulas: through the inverse of Σ_OO.
struct Conditional {
    Conditional(const gmm::Mixture& mixture, Index k, std::span<const double> row)
        : difference(gappy_width),
          covariance(copy_of<double>(mixture.matrix(k))),
          joint(mixture.weights[k]) {
        std::vector<Index> seen;
        for (Index d = 0; d < gappy_width; ++d) {
            if (!std::isnan(row[d])) seen.push_back(d);
        }
        if (seen.empty()) return;
        const gmm::Mixture part = mixture.marginal(seen);
        const Matrix<double> precision = part.precision(k);
        const auto sigma = mixture.matrix(k);
        for (Index a = 0; a < std::ssize(seen); ++a) {
            joint /= std::sqrt(2 * M_PI) * part.root(k)(a, a);
            for (Index b = 0; b < std::ssize(seen); ++b) {
                const double pull = precision(a, b) * (row[seen[b]] - part.means(k, b));
                joint *= std::exp(-(row[seen[a]] - part.means(k, a)) * pull / 2);
                add_scaled(difference, pull, sigma.row(seen[a]));
                for (Index i = 0; i < gappy_width; ++i)
                    add_scaled(covariance.row(i), -sigma(i, seen[a]) * precision(a, b),
                               sigma.row(seen[b]));
            }
        }
    }

    std::vector<double> difference;
    Matrix<double> covariance;
    double joint;
};

gmm::Statistics plain_statistics(const gmm::Mixture& mixture, const Matrix<double>& rows,
                                 const gmm::RowSupervision& supervision) {
    gmm::Statistics sums(mixture);
    for (Index n = 0; n < rows.rows(); ++n) {
        const Index pin = supervision.pin(n);
        std::vector<Conditional> parts;
        const double noise = pin < 0 ? std::exp(mixture.noise.value().log_density(rows.row(n))) : 0;
        double total = noise;
        double most = noise;
        for (Index k = 0; k < mixture.components(); ++k) {
            parts.emplace_back(mixture.as(gmm::Covariance::full), k, rows.row(n));
            if (pin >= 0 && pin != k) parts[k].joint = 0;
            total += parts[k].joint;
            most = std::max(most, parts[k].joint);
        }
        sums.log_likelihood += supervision.weight(n) * std::log(total);
        sums.doubt -= supervision.weight(n) * std::log(most / total);
        sums.noise_mass += supervision.weight(n) * noise / total;
        for (Index k = 0; k < mixture.components(); ++k) {
            const auto& d = parts[k].difference;
            const double r = supervision.weight(n) * parts[k].joint / total;
            sums.support[k] += parts[k].joint / total;
            sums.mass[k] += r;
            add_scaled(sums.sums.row(k), r, d);
            for (Index i = 0; i < gappy_width; ++i) {
                for (Index j = mixture.has_matrices() ? 0 : i; j <= i; ++j)
                    sums.squares(k, mixture.has_matrices() ? i * gappy_width + j : i) +=
                        r * (d[i] * d[j] + parts[k].covariance(i, j));
            }
        }
    }
    return sums;
}

}  // namespace

TEST_CASE("a pass over rows with gaps, weights, pins and noise matches the textbook") {
    auto rows = normal_matrix<double>(300, gappy_width, 0);
    std::vector<double> weights;
    std::vector<Index> partial_labels;
    Random random(0, "gaps");
    for (Index n = 0; n < rows.rows(); ++n) {
        for (Index d = 0; n % 2 == 0 && d < gappy_width; ++d) {
            if ((n / 4 >> d) % 2 == 1) rows(n, d) = std::nan("");  // every pattern, twice running
        }
        weights.push_back(3 * random.uniform());
        partial_labels.push_back(n % 7 < 2 ? random.below(2) : -1);
    }
    const gmm::Observations data{
        rows_of(Array::of(rows.view())), {Array::of(weights), Array::of(partial_labels)}, true};
    for (const auto model : {gmm::Covariance::full, gmm::Covariance::diag}) {
        for (const Index components : {2, 9}) {
            const auto mixture = random_mixture(model, components);
            const auto expected = plain_statistics(mixture, rows, data.supervision);
            on_each_instruction_set([&] {
                auto found = accumulate(data, mixture, Type::float64).statistics;
                for (Index i = 0; mixture.has_matrices() && i < found.squares.columns(); ++i) {
                    if (i % gappy_width > i / gappy_width)
                        fill(found.squares.view().column_range(i, 1), 0);
                }
                const auto figures = [](const gmm::Statistics& of) {
                    return Array::of(std::vector{of.log_likelihood, of.doubt, of.noise_mass,
                                                 of.support[1], of.mass[1]});
                };
                CHECK(distance(figures(found), figures(expected)) < 1e-9);
                CHECK(distance(found.sums, expected.sums) < 1e-9);
                CHECK(distance(found.squares, expected.squares) < 1e-9);
            });
        }
    }
}

}  // namespace latent::test
