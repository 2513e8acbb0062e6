#include <cmath>

#include "gmm/em/e_step.hpp"
#include "gmm/score/scorer.hpp"
#include "math/linear_algebra.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

constexpr Index test_width = 5;

gmm::Mixture random_mixture(gmm::Covariance model, Index components) {
    gmm::Mixture mixture(gmm::Covariance::full, components, test_width);
    mixture.means = normal_matrix<double>(components, test_width, 1);
    for (Index k = 0; k < components; ++k) {
        mixture.weights[k] = static_cast<double>(k + 1);
        std::ranges::copy(cross_product(normal_matrix<double>(7, test_width, k + 2)).values(),
                          mixture.covariances.row(k).begin());
    }
    mixture.noise = {2, std::vector(test_width, -6.0), {2, 3, 4, 5, 6}};
    mixture.normalise();
    return mixture.as(model);
}

/// A row's conditional distribution in one component, by the textbook's formulas: through the
/// inverse of Σ_OO.
struct Conditional {
    Conditional(const gmm::Mixture& mixture, Index k, std::span<const double> row)
        : difference(row.size()),
          covariance(copy_of<double>(mixture.matrix(k))),
          joint(mixture.weights[k]) {
        const Index width = mixture.dimensions();
        std::vector<Index> observed;
        for (Index d = 0; d < width; ++d) {
            if (!std::isnan(row[d])) observed.push_back(d);
        }
        if (observed.empty()) return;
        const gmm::Mixture part = mixture.marginal(observed);
        const Matrix<double> precision = cross_product(part.whitening(k));
        const auto sigma = mixture.matrix(k);
        for (Index a = 0; a < std::ssize(observed); ++a) {
            joint /= std::sqrt(2 * M_PI) * part.cholesky_factor(k)(a, a);
            for (Index b = 0; b < std::ssize(observed); ++b) {
                const double solved = precision(a, b) * (row[observed[b]] - part.means(k, b));
                joint *= std::exp(-(row[observed[a]] - part.means(k, a)) * solved / 2);
                add_scaled(difference, solved, sigma.row(observed[a]));
                for (Index i = 0; i < width; ++i)
                    add_scaled(covariance.row(i), -sigma(i, observed[a]) * precision(a, b),
                               sigma.row(observed[b]));
            }
        }
    }

    std::vector<double> difference;
    Matrix<double> covariance;
    double joint;
};

gmm::SufficientStats reference_stats(const gmm::Mixture& mixture, const Matrix<double>& rows,
                                     const gmm::RowSupervision& supervision) {
    gmm::SufficientStats sums(mixture);
    const Index width = mixture.dimensions();
    for (Index n = 0; n < rows.rows(); ++n) {
        const Index label = supervision.label(n);
        std::vector<Conditional> parts;
        const double noise =
            label < 0 ? std::exp(mixture.noise.value().log_density(rows.row(n))) : 0;
        double total = noise;
        double largest = noise;
        for (Index k = 0; k < mixture.components(); ++k) {
            parts.emplace_back(mixture.as(gmm::Covariance::full), k, rows.row(n));
            if (label >= 0 && label != k) parts[k].joint = 0;
            total += parts[k].joint;
            largest = std::max(largest, parts[k].joint);
        }
        sums.log_likelihood += supervision.weight(n) * std::log(total);
        sums.classification_entropy -= supervision.weight(n) * std::log(largest / total);
        sums.noise_mass += supervision.weight(n) * noise / total;
        for (Index k = 0; k < mixture.components(); ++k) {
            const auto& d = parts[k].difference;
            const double r = supervision.weight(n) * parts[k].joint / total;
            sums.support[k] += parts[k].joint / total;
            sums.mass[k] += r;
            sums.own_mass[k] += r * parts[k].joint / total;
            add_scaled(sums.sums.row(k), r, d);
            for (Index i = 0; i < width; ++i) {
                for (Index j = mixture.has_matrices() ? 0 : i; j <= i; ++j)
                    sums.squares(k, mixture.has_matrices() ? i * width + j : i) +=
                        r * (d[i] * d[j] + parts[k].covariance(i, j));
            }
        }
    }
    return sums;
}

}  // namespace

TEST_CASE("the E-step with missing values, weights, labels and noise matches the textbook") {
    auto rows = normal_matrix<double>(300, test_width, 0);
    std::vector<double> weights;
    std::vector<Index> partial_labels;
    Random random(0, "gaps");
    for (Index n = 0; n < rows.rows(); ++n) {
        for (Index d = 0; n % 2 == 0 && d < test_width; ++d) {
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
            const auto expected = reference_stats(mixture, rows, data.supervision);
            const auto check = [&](Type arithmetic, double tolerance) {
                auto found = e_step(data, mixture, arithmetic).stats;
                for (Index i = 0; mixture.has_matrices() && i < found.squares.columns(); ++i) {
                    if (i % test_width > i / test_width)
                        fill(found.squares.view().column_range(i, 1), 0);
                }
                const auto figures = [](const gmm::SufficientStats& of) {
                    return Array::of(std::vector{of.log_likelihood, of.classification_entropy,
                                                 of.noise_mass, of.support[1], of.mass[1],
                                                 of.own_mass[1]});
                };
                CHECK(distance(figures(found), figures(expected)) < tolerance);
                CHECK(distance(found.sums, expected.sums) < tolerance);
                CHECK(distance(found.squares, expected.squares) < tolerance);
            };
            on_each_instruction_set([&] {
                check(Type::float64, 1e-9);
                check(Type::float32, 2e-3);
            });
        }
    }
}

TEST_CASE("rows that lack very many values, in patterns that repeat or not, match the textbook") {
    constexpr Index width = 40;
    gmm::Mixture mixture(gmm::Covariance::full, 9, width);
    mixture.means = normal_matrix<double>(9, width, 1);
    for (Index k = 0; k < 9; ++k) {
        mixture.weights[k] = 0.1;
        add_scaled(mixture.covariances.row(k), 1.0 / width,
                   cross_product(normal_matrix<double>(2 * width, width, k + 2)).values());
    }
    mixture.noise = {0.1, std::vector(width, -6.0), std::vector(width, 6.0)};
    auto rows = normal_matrix<double>(12, width, 0);
    for (Index i = 0; i < rows.rows(); ++i) {
        for (const Index d : Random(0, "missing", i / 2).subset(width, 31 + i / 4))
            rows(i, d) = std::nan("");
    }
    const auto expected = reference_stats(mixture, rows, {});
    on_each_instruction_set([&] {
        auto found =
            e_step({rows_of(Array::of(rows.view())), {}, true}, mixture, Type::float64).stats;
        for (Index i = 0; i < width * width; ++i) {
            if (i % width > i / width) fill(found.squares.view().column_range(i, 1), 0);
        }
        CHECK(found.log_likelihood == doctest::Approx(expected.log_likelihood).epsilon(1e-12));
        CHECK(distance(found.sums, expected.sums) < 1e-9);
        CHECK(distance(found.squares, expected.squares) < 1e-9);
    });
}

TEST_CASE("float32 and float64 agree on rows that lack any number of values, in any units") {
    constexpr Index width = 35;
    gmm::Mixture mixture(gmm::Covariance::full, 3, width);
    auto rows = normal_matrix<double>(150, width, 0);
    const auto in_units = [](Matrix<double>& values) {
        for (Index i = 0; i < values.rows(); ++i) {
            for (Index d = 0; d < width; ++d) values(i, d) *= std::pow(1e4, d % 5 - 2);
        }
    };
    in_units(rows);
    for (Index k = 0; k < 3; ++k) {
        mixture.weights[k] = 1.0 / 3;
        auto spread = normal_matrix<double>(2 * width, width, k + 1);
        in_units(spread);
        add_scaled(mixture.covariances.row(k), 0.5 / width, cross_product(spread).values());
    }
    for (Index i = 0; i < rows.rows(); ++i) {
        for (const Index d : Random(0, "missing", i).subset(width, i % width))
            rows(i, d) = std::nan("");
    }
    const gmm::Observations data{rows_of(Array::of(rows.view())), {}, true};
    const auto exact = e_step(data, mixture, Type::float64).stats;
    on_each_instruction_set([&] {
        const auto found = e_step(data, mixture, Type::float32).stats;
        CHECK(found.log_likelihood == doctest::Approx(exact.log_likelihood).epsilon(1e-5));
        double total_error = 0;
        for (Index i = 0; i < width; ++i) {
            for (Index j = 0; j <= i; ++j) {
                const double error =
                    found.squares(2, i * width + j) - exact.squares(2, i * width + j);
                total_error +=
                    std::abs(error) / std::sqrt(mixture.variance(2, i) * mixture.variance(2, j));
            }
        }
        CHECK(total_error < 0.1);
    });
}

}  // namespace latent::test
