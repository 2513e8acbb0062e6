#include "gmm/kernel/kernel.hpp"

#include <cmath>
#include <numbers>
#include <optional>

#include "gmm/em/e_step.hpp"
#include "gmm/score/scorer.hpp"
#include "math/linear_algebra.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

using gmm::Covariance;

/// Σ = diag(s) + u·uᵀ, whose inverse and determinant have closed forms; u is 0 without matrices.
struct KnownMixture {
    KnownMixture(Covariance model, Index components, Index width)
        : mixture(model, components, width),
          s(normal_matrix<double>(components, width, 1)),
          u(normal_matrix<double>(components, width, 2)) {
        mixture.means = clustered(components, width, components, 2 / std::sqrt(width), 3);
        if (!mixture.has_matrices()) fill(u.view(), 0);
        for (Index k = 0; k < components; ++k) {
            mixture.weights[k] = 2.0 * static_cast<double>(k + 1) /
                                 static_cast<double>(components * (components + 1));
            for (Index i = 0; i < width; ++i) {
                for (Index j = 0; mixture.has_matrices() && j < width; ++j)
                    mixture.matrix(k)(i, j) = u(k, i) * u(k, j);
                mixture.variance(k, i) += s(k, i) = 1 + std::abs(s(k, i));
            }
        }
    }

    double joint_density(std::span<const double> x, Index k) const {
        return std::exp(log_joint(x, k));
    }

    double log_joint(std::span<const double> x, Index k) const {
        double dd = 0;
        double du = 0;
        double uu = 1;
        double log_determinant = 0;
        for (Index i = 0; i < std::ssize(x); ++i) {
            const double d = x[i] - mixture.means(k, i);
            dd += d * d / s(k, i);
            du += d * u(k, i) / s(k, i);
            uu += u(k, i) * u(k, i) / s(k, i);
            log_determinant += std::log(2 * std::numbers::pi * s(k, i));
        }
        return std::log(mixture.weights[k]) -
               (dd - du * du / uu + log_determinant + std::log(uu)) / 2;
    }

    gmm::SufficientStats stats(const Matrix<double>& rows, const Matrix<double>& centres) const {
        gmm::SufficientStats sums(mixture);
        const Index width = rows.columns();
        for (Index n = 0; n < rows.rows(); ++n) {
            double total = 0;
            for (Index k = 0; k < mixture.components(); ++k) total += joint_density(rows.row(n), k);
            sums.log_likelihood += std::log(total);
            for (Index k = 0; k < mixture.components(); ++k) {
                const double r = joint_density(rows.row(n), k) / total;
                const auto d = [&](Index i) { return rows(n, i) - centres(k, i); };
                sums.mass[k] += r;
                for (Index i = 0; i < width; ++i) {
                    sums.sums(k, i) += r * d(i);
                    if (!mixture.has_matrices()) sums.squares(k, i) += r * d(i) * d(i);
                    for (Index j = 0; mixture.has_matrices() && j <= i; ++j)
                        sums.squares(k, i * width + j) += r * d(i) * d(j);
                }
            }
        }
        return sums;
    }

    gmm::Mixture mixture;
    Matrix<double> s;
    Matrix<double> u;
};

/// If `separate`, few rows matter to each component; else nearly all do.
void check_e_step(Covariance model, Index width, Type type, bool separate) {
    const Index components = separate ? 12 : 3;
    KnownMixture known(model, components, width);
    if (separate) known.mixture.means = clustered(components, width, components, 20, 3);
    const Table table =
        table_from(clustered(separate ? 901 : 301, width, components, separate ? 20 : 1), type);
    gmm::EStepResult pass = gmm::e_step({table.values}, known.mixture, type);
    for (Index i = 0; known.mixture.has_matrices() && i < width * width; ++i) {
        if (i % width > i / width) fill(pass.stats.squares.view().column_range(i, 1), 0);
    }
    const auto expected = known.stats(table.values->all().to_matrix(), pass.centres);
    const double tolerance = type == Type::float32 ? 3e-3 : 1e-9;
    CHECK(std::abs(pass.stats.log_likelihood - expected.log_likelihood) < tolerance);
    CHECK(distance(Array::of(pass.stats.mass), Array::of(expected.mass)) < tolerance);
    CHECK(distance(pass.stats.sums, expected.sums) < tolerance);
    CHECK(distance(pass.stats.squares, expected.squares) < tolerance);
}

}  // namespace

TEST_CASE("the E-step kernel matches a plain reference") {
    on_each_instruction_set([] {
        for (const Index width : {1, 2, 5, 7, 10, 16, 17, 35, 50, 70}) {
            CAPTURE(width);
            for (const auto model : {Covariance::full, Covariance::diag}) {
                for (const Type type : {Type::float32, Type::float64}) {
                    check_e_step(model, width, type, false);
                    if (width < 50) check_e_step(model, width, type, true);
                }
            }
        }
    });
}

TEST_CASE("wide matrices give the densities of a plain reference") {
    const KnownMixture known(Covariance::full, 2, 513);
    const auto rows = clustered(5, 513, 2, 0.1);
    for (const Type type : {Type::float32, Type::float64}) {
        const auto scores = gmm::Scorer(known.mixture, type)(Array::of(rows.view()));
        for (Index n = 0; n < 5; ++n) {
            const double first = known.log_joint(rows.row(n), 0);
            const double expected =
                first + std::log1p(std::exp(known.log_joint(rows.row(n), 1) - first));
            CHECK(scores.log_likelihoods[n] ==
                  doctest::Approx(expected).epsilon(type == Type::float32 ? 1e-5 : 1e-12));
        }
    }
}

TEST_CASE("scores of single rows match a plain reference") {
    const KnownMixture known(Covariance::full, 4, 7);
    const auto rows = clustered(270, 7, 4, 1);
    on_each_instruction_set([&] {
        Matrix<double> joint(270, 4);
        Matrix<double> expected(270, 4);
        std::vector<double> log_likelihoods(270);
        std::vector<std::int32_t> clusters(270);
        score_rows(make_density(known.mixture, Type::float64), Array::of(rows.view()),
                   {joint, log_likelihoods, clusters});
        for (Index n = 0; n < 270; ++n) {
            for (Index k = 0; k < 4; ++k) {
                CHECK(known.log_joint(rows.row(n), clusters[n]) >= known.log_joint(rows.row(n), k));
                joint(n, k) *= std::exp(log_likelihoods[n]) / known.joint_density(rows.row(n), k);
                expected(n, k) = 1;
            }
        }
        CHECK(distance(joint, expected) < 1e-11);
    });
}

TEST_CASE("sufficient statistics add, and have the same bits at any number of threads") {
    const KnownMixture known(Covariance::full, 3, 6);
    const Array rows = table_from(clustered(9000, 6, 3, 1), Type::float32).values->all();
    const auto pass = [&](Index first, Index count, int threads) {
        std::optional<gmm::SufficientStats> result;
        with_threads(threads, [&] {
            result =
                gmm::e_step({rows_of(rows.row_range(first, count))}, known.mixture, Type::float32)
                    .stats;
        });
        return result.value();
    };
    const auto whole = pass(0, 9000, 1);
    CHECK(pass(0, 9000, 3).log_likelihood == whole.log_likelihood);
    CHECK(distance(pass(0, 9000, 3).sums, whole.sums) == 0);
    auto parts = pass(0, 4096, 2);
    add_scaled(parts.sums.values(), 1, pass(4096, 4904, 2).sums.values());
    CHECK(distance(parts.sums, whole.sums) < 1e-9);
}

}  // namespace latent::test
