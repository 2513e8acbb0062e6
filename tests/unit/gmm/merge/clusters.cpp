#include "gmm/merge/clusters.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "gmm/merge/ties.hpp"
#include "gmm/merge/valleys.hpp"
#include "gmm/search/starts.hpp"
#include "math/eigen.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

using Labels = std::vector<Index>;

/// Rows, and a mixture for them.
struct MergeCase {
    /// The last columns are codes with that many `levels`.
    explicit MergeCase(const Matrix<double>& rows, const std::vector<Index>& levels = {})
        : problem({table_from(rows).values, {}, !as_eigen(rows).allFinite()},
                  summarise(table_from(rows), MissingPolicy::allow).columns) {
        problem.columns.resize(rows.columns() - levels.size());
        problem = {problem.data, problem.columns, levels};
    }

    gmm::Subsample sample() const { return {problem, problem.data}; }

    MergeCase& fit(Index components, gmm::Covariance model = gmm::Covariance::full) {
        const auto start = gmm::make_start(sample(), {model, components},
                                           gmm::Init::k_means_plus_plus, 0, Random(0, "test"));
        mixture = gmm::run_em(problem, start, {1e-3, 30}).mixture;
        return *this;
    }

    /// Unit Gaussians along the first column.
    MergeCase& on_line(const std::vector<double>& means, const std::vector<double>& weights) {
        mixture = {gmm::Covariance::diag, std::ssize(means), std::ssize(problem.columns)};
        mixture.weights = weights;
        fill(mixture.covariances.view(), 1);
        for (Index k = 0; k < mixture.components(); ++k) mixture.means(k, 0) = means[k];
        return *this;
    }

    Labels labels(std::optional<Index> clusters = {}) const {
        return gmm::cluster_components(sample(), mixture, clusters);
    }
    Index count() const { return std::ranges::max(labels()) + 1; }
    double height() const { return gmm::measure_valleys(sample(), mixture).heights(0, 1); }

    /// The cluster of each row.
    Labels of_rows(std::optional<Index> clusters = {}) const {
        const auto components = sample().score(mixture, gmm::ScoreDetail::clusters).clusters;
        return take(labels(clusters), Labels(components.begin(), components.end()));
    }

    gmm::Problem problem;
    gmm::Mixture mixture;
};

/// Unit Gaussians along the first column, with that many rows each.
Matrix<double> groups_on_line(const std::vector<double>& means, const std::vector<Index>& sizes,
                              Index columns = 2) {
    Matrix<double> rows = normal_matrix<double>(as_eigen(sizes).sum(), columns, 1);
    for (Index group = 0, row = 0; group < std::ssize(sizes); ++group) {
        for (Index i = 0; i < sizes[group]; ++i) rows(row++, 0) += means[group];
    }
    return rows;
}

Matrix<double> drawn_rows(Index count, Index columns, Callback<double(Random&)> draw) {
    Matrix<double> rows(count, columns);
    Random random(1, "test");
    for (double& value : rows.values()) value = draw(random);
    return rows;
}

/// Row i lies on the ring of radius 1 + i mod 2.
Matrix<double> two_rings() {
    Matrix<double> rows = normal_matrix<double>(800, 2, 1);
    Random random(1, "angles");
    for (Index i = 0; i < rows.rows(); ++i) {
        const double radius = static_cast<double>(1 + i % 2) + 0.05 * rows(i, 0);
        const double angle = 2 * std::numbers::pi * random.uniform();
        rows(i, 0) = radius * std::cos(angle);
        rows(i, 1) = radius * std::sin(angle);
    }
    return rows;
}

bool alternates(const Labels& labels) {
    for (Index i = 0; i < std::ssize(labels); ++i) {
        if (labels[i] != (labels[0] + i) % 2) return false;
    }
    return true;
}

void remove_values(Matrix<double>& rows, double share) {
    Random random(1, "missing");
    for (double& value : rows.values()) value = random.uniform() < share ? NAN : value;
}

}  // namespace

TEST_CASE("the valley between two equal Gaussians has the height of the closed form") {
    const auto mass = [](double centre, double reach) {
        const auto below = [](double x) {
            return std::erf(x / std::sqrt(2)) + std::erf((x - 4) / std::sqrt(2));
        };
        return (below(centre + reach) - below(centre - reach)) / reach;
    };
    const double height =
        MergeCase(groups_on_line({0, 4}, {10'000, 10'000}, 1)).on_line({0, 4}, {0.5, 0.5}).height();
    CHECK(std::abs(height - mass(2, 1.0 / 3) / mass(0, 0.75)) < 0.03);
}

TEST_CASE("the components of one population form one cluster, whatever its shape") {
    const auto count = [](Index components, Callback<double(Random&)> draw) {
        return MergeCase(drawn_rows(1000, 2, draw)).fit(components).count();
    };
    for (const Index components : {2, 6}) {
        CAPTURE(components);
        CHECK(count(components, [](Random& random) { return random.normal(); }) == 1);
        CHECK(count(components, [](Random& random) { return random.uniform(); }) == 1);
        // Student's t with two degrees of freedom.
        CHECK(count(components, [](Random& random) {
                  const double normal = random.normal();
                  return normal / std::sqrt(-std::log(random.uniform()));
              }) == 1);
    }
    CHECK(count(6, [](Random& random) { return std::exp(0.6 * random.normal()); }) == 1);
}

TEST_CASE("neither whole numbers nor missing values make valleys") {
    const auto dice =
        drawn_rows(3000, 1, [](Random& random) { return std::floor(8 * random.uniform()); });
    CHECK(MergeCase(dice).fit(2).count() == 1);

    auto box = drawn_rows(3000, 2, [](Random& random) { return random.uniform(); });
    remove_values(box, 0.3);
    CHECK(MergeCase(box).fit(6).count() == 1);
}

TEST_CASE("two Gaussians stay apart if there is a valley between them") {
    const auto count = [](double apart, Index second, Index columns) {
        const double share = static_cast<double>(second) / 2000;
        return MergeCase(groups_on_line({0, apart}, {2000 - second, second}, columns))
            .on_line({0, apart}, {1 - share, share})
            .count();
    };
    CHECK(count(2, 1000, 2) == 1);
    CHECK(count(3.2, 1000, 2) == 2);
    CHECK(count(4, 1000, 30) == 2);
    CHECK(count(4, 100, 2) == 2);

    auto rows = clustered(600, 4, 2, 3);
    remove_values(rows, 0.2);
    CHECK(MergeCase(rows).fit(4).count() == 2);
}

TEST_CASE(
    "a sparse bridge does not join two dense clusters, but a sparse tail stays with its own") {
    const auto chain = [](const std::vector<Index>& sizes) {
        std::vector<double> means(sizes.size());
        for (std::size_t k = 0; k < sizes.size(); ++k) means[k] = 1.8 * static_cast<double>(k);
        MergeCase test(groups_on_line(means, sizes));
        test.on_line(means, {sizes.begin(), sizes.end()}).mixture.normalise();
        return test.labels();
    };
    const Labels bridged = chain({3000, 1000, 300, 100, 100, 300, 1000, 3000});
    CHECK(std::ranges::max(bridged) == 1);
    CHECK(bridged[2] == bridged.front());
    CHECK(bridged[5] == bridged.back());
    CHECK(chain({3000, 1000, 300, 100, 100}) == Labels(5, 0));
}

TEST_CASE("the arcs of a ring form one cluster") {
    MergeCase rings(two_rings());
    rings.fit(30);
    CHECK(alternates(rings.of_rows()));
    CHECK(alternates(rings.of_rows(2)));
    CHECK(std::ranges::max(rings.labels(7)) == 6);

    Labels alone;
    with_threads(1, [&] { alone = rings.labels(7); });
    with_threads(3, [&] { CHECK(rings.labels(7) == alone); });
}

TEST_CASE("valleys do not depend on the columns' units") {
    auto rows = clustered(600, 2, 2, 3);
    MergeCase plain(rows);
    plain.fit(2);
    for (Index i = 0; i < rows.rows(); ++i) rows(i, 0) = 1e9 + 1e3 * rows(i, 0);
    MergeCase scaled(rows);
    scaled.mixture = plain.mixture;
    for (const Index k : {0, 1}) {
        scaled.mixture.means(k, 0) = 1e9 + 1e3 * plain.mixture.means(k, 0);
        as_eigen(scaled.mixture.matrix(k)).row(0) *= 1e3;
        as_eigen(scaled.mixture.matrix(k)).col(0) *= 1e3;
    }
    CHECK(scaled.height() == doctest::Approx(plain.height()));
}

TEST_CASE("a given number of clusters joins the nearest first") {
    MergeCase line(groups_on_line({20, 0, 25, 9}, {200, 200, 200, 200}));
    line.on_line({20, 0, 25, 9}, {0.25, 0.25, 0.25, 0.25});
    CHECK(line.labels() == Labels{0, 1, 2, 3});
    CHECK(line.labels(9) == Labels{0, 1, 2, 3});
    CHECK(line.labels(3) == Labels{0, 1, 0, 2});
    CHECK(line.labels(2) == Labels{0, 1, 0, 1});
    CHECK(line.labels(1) == Labels{0, 0, 0, 0});
}

TEST_CASE("a few outliers join the nearest cluster, but a small remote group stays") {
    MergeCase line(groups_on_line({0, 10, 40, -50}, {500, 500, 3, 20}));
    line.on_line({0, 10, 40, -50}, {0.489, 0.488, 0.003, 0.02});
    CHECK(line.labels() == Labels{0, 1, 1, 2});
    CHECK(line.labels(3) == Labels{0, 1, 1, 2});
}

TEST_CASE("the noise is no cluster, and its rows do not hide a valley") {
    auto rows = groups_on_line({0, 8}, {500, 500});
    Random random(1, "noise");
    for (Index i = 0; i < rows.rows(); i += 10) {
        for (double& value : rows.row(i)) value = 100 * random.uniform() - 50;
    }
    MergeCase noisy(rows);
    noisy.on_line({-0.3, 8, 0.3}, {0.22, 0.45, 0.23}).mixture.noise = {0.1, {-50, -50}, {50, 50}};
    CHECK(noisy.labels() == Labels{0, 1, 0});
}

TEST_CASE("known classes never merge, and a small one is not taken for outliers") {
    MergeCase line(groups_on_line({0, 30, 40}, {600, 3, 300}));
    line.on_line({-0.2, 0.2, 30, 0.3, 40}, {0.2, 0.2, 0.01, 0.29, 0.3});
    CHECK(line.labels() == Labels{0, 0, 1, 0, 1});
    line.problem.classes = 3;
    CHECK(line.count() == 4);
    CHECK(line.labels(1).back() == 2);
    CHECK(take(line.labels(1), Labels{0, 1, 2}) == Labels{0, 1, 2});
}

TEST_CASE("sample weights can open a valley") {
    auto rows = drawn_rows(2000, 1, [](Random& random) { return 8 * random.uniform(); });
    MergeCase flat(rows);
    CHECK(flat.on_line({2, 6}, {0.5, 0.5}).count() == 1);
    std::vector<double> weights;
    for (const double x : rows.values()) weights.push_back(std::abs(x - 4) < 0.5 ? 0.1 : 1);
    flat.problem.data.supervision.sample_weights = Array::of(weights);
    CHECK(flat.count() == 2);
}

TEST_CASE("categorical columns alone separate clusters") {
    auto codes = drawn_rows(600, 12, [](Random& random) { return random.uniform() < 0.1 ? 1 : 0; });
    for (Index i = 1; i < codes.rows(); i += 2) {
        for (double& code : codes.row(i)) code = 1 - code;
    }
    remove_values(codes, 0.1);
    MergeCase flags(codes, Labels(12, 2));
    flags.mixture = {gmm::Covariance::diag, 3, 0, flags.problem.levels};
    flags.mixture.weights = {0.25, 0.5, 0.25};
    for (Index c = 0; c < 12; ++c) {
        const std::array ones{0.1, 0.9, c < 6 ? 0.12 : 0.08};
        for (const Index k : {0, 1, 2})
            std::ranges::copy(std::array{1 - ones[k], ones[k]},
                              flags.mixture.categories.of(k, c).begin());
    }
    CHECK(flags.labels() == Labels{0, 1, 0});
}

TEST_CASE("missing values are drawn from the conditional distribution") {
    gmm::Mixture mixture(gmm::Covariance::full, 1, 2);
    mixture.weights = {1};
    as_eigen(mixture.means) << 1, 10;
    as_eigen(mixture.covariances) << 1, 0.8, 0.8, 1;
    Matrix<double> rows(4000, 2, NAN);
    as_eigen(rows).col(0).setConstant(3);
    Random random(0, "test");
    gmm::draw_missing_values(mixture, rows, random);
    const Eigen::ArrayXd errors = as_eigen(rows).col(1).array() - (10 + 0.8 * 2);
    CHECK(std::abs(errors.mean()) < 0.04);
    CHECK(std::abs(errors.square().mean() - (1 - 0.8 * 0.8)) < 0.04);
}

}  // namespace latent::test
