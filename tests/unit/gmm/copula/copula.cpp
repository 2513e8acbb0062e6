#include <cmath>
#include <set>

#include "gmm/copula/draw.hpp"
#include "gmm/copula/fit.hpp"
#include "gmm/copula/impute.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

constexpr double absent = std::numeric_limits<double>::quiet_NaN();

/// Rows that `make` gives. With `levels`, the last column is categorical.
Table made_table(Index rows, Callback<std::vector<double>(Random&)> make,
                 const Strings& levels = {}) {
    Random random(0, "made table");
    Matrix<double> values(rows, std::ssize(make(random)));
    for (Index i = 0; i < rows; ++i) std::ranges::copy(make(random), values.row(i).begin());
    Table table = table_from(values);
    if (levels.empty()) return table;
    table.schema.types.resize(values.columns());
    table.schema.types.back() = ColumnType::categorical;
    table.schema.levels[table.schema.columns.back()] = levels;
    return table;
}

/// Saved and loaded. Cluster 1 has the rows whose first value exceeds 1000.
gmm::Copula copula_of(const Table& table, const gmm::RowSupervision& supervision = {}) {
    const auto assign = [](const Array& rows, const gmm::RowSupervision& /*supervision*/) {
        const auto values = rows.to_matrix();
        std::vector<Index> clusters(rows.rows());
        for (Index i = 0; i < rows.rows(); ++i) clusters[i] = values(i, 0) > 1000 ? 1 : 0;
        return clusters;
    };
    const auto fitted =
        gmm::fit_copula(table, summarise(table, MissingPolicy::allow), supervision, assign, 0);
    return gmm::Copula::load(through_file(fitted.value().save()), table.schema, 2);
}

std::vector<double> filled_row(const gmm::Copula& copula, const std::vector<double>& row) {
    return imputed(copula, Array::of(row).reshaped({1, std::ssize(row)})).to_vector<double>();
}

using RowList = std::vector<std::vector<double>>;

RowList row_list(const Array& rows) {
    const auto values = rows.to_matrix();
    RowList list;
    for (Index i = 0; i < rows.rows(); ++i)
        list.emplace_back(values.row(i).begin(), values.row(i).end());
    return list;
}

RowList drawn_list(const gmm::Copula& copula, Index count, std::optional<Index> cluster = {}) {
    return row_list(draw_rows(copula, 0, {0, count}, cluster).rows);
}

double share_where(const RowList& rows, Callback<bool(const std::vector<double>&)> holds) {
    return static_cast<double>(std::ranges::count_if(rows, holds)) /
           static_cast<double>(rows.size());
}

/// An age, a debt in cents that is 0 for the young, and a level that follows the age.
Table customer_table() {
    const auto make = [](Random& random) -> std::vector<double> {
        const auto age = static_cast<double>(18 + random.below(60));
        const double debt = std::round(1e4 * std::exp(random.normal())) / 100;
        return {age, age < 42 ? 0 : debt, age < 60 ? 0.0 : 2.0};
    };
    return made_table(600, make, {"working", "unused", "retired"});
}

}  // namespace

TEST_CASE("a copula imputes the conditional mean of a Gaussian, and that of a log-normal") {
    const auto copula = copula_of(made_table(2000, [](Random& random) -> std::vector<double> {
        const double x = random.normal();
        const double y = random.uniform() < 0.2 ? absent : 2 * x + 0.5 * random.normal();
        return {x, y, std::exp(0.5 * x + 0.8 * random.normal())};
    }));
    for (const double x : {-1.0, 0.1, 1.0}) {
        const auto row = filled_row(copula, {x, absent, absent});
        CHECK(row[0] == x);
        CHECK(std::abs(row[1] - 2 * x) < 0.15);
        CHECK(std::abs(row[2] / std::exp(0.5 * x + 0.32) - 1) < 0.15);  // the median is 27% less
    }
}

TEST_CASE("a copula imputes the most probable level, and numbers as they are rounded") {
    const auto copula = copula_of(customer_table());
    CHECK(filled_row(copula, {70, absent, absent})[2] == 2);
    const auto young = filled_row(copula, {25, absent, absent});
    CHECK(young[2] == 0);
    CHECK((young[1] >= 0 && young[1] < 10));
    const double age = filled_row(copula, {absent, 100, 2})[0];
    CHECK(age == std::round(age));
    CHECK(std::abs(age - 68.5) < 3);
}

TEST_CASE("totals and constants hold in the rows that a copula imputes and draws") {
    const auto copula = copula_of(made_table(300, [](Random& random) -> std::vector<double> {
        const auto a = static_cast<double>(random.below(50));
        const auto b = static_cast<double>(random.below(200));
        return {a, a + b, 0.1234567890123, b};
    }));
    CHECK(filled_row(copula, {absent, 90, absent, 83}) ==
          std::vector<double>{7, 90, 0.1234567890123, 83});
    for (const double total : {120.0, absent}) {
        const auto row = filled_row(copula, {absent, total, absent, absent});
        CHECK(row[0] + row[3] == doctest::Approx(row[1]));
        CHECK(std::abs(row[0] - 24.5) < 6);
    }
    CHECK(share_where(drawn_list(copula, 1000), [](const auto& row) {
              return row[0] + row[3] == row[1] && row[2] == 0.1234567890123 && row[3] >= 0;
          }) == 1);
}

TEST_CASE("a copula draws only possible values, with their spikes and their dependence") {
    const auto full = copula_of(customer_table());
    for (const auto& copula : {full, full.redacted()}) {
        const auto rows = drawn_list(copula, 2000);
        CHECK(share_where(rows, [](const auto& row) {
                  return row[0] == std::round(row[0]) && row[0] >= 18 && row[0] <= 77 &&
                         row[1] >= 0 && row[1] == std::round(100 * row[1]) / 100 && row[2] != 1;
              }) == 1);
        CHECK(std::abs(share_where(rows, [](const auto& row) { return row[1] == 0; }) - 0.4) <
              0.05);
        CHECK(share_where(rows, [](const auto& row) {
                  return (row[0] < 42) == (row[1] == 0) && (row[0] < 60) == (row[2] == 0);
              }) > 0.85);
    }
}

TEST_CASE("a copula draws a small remote cluster, on request and in proportion") {
    const auto copula = copula_of(made_table(12'000, [](Random& random) -> std::vector<double> {
        const double centre = random.uniform() < 0.003 ? 2000 : 0;
        return {centre + random.normal(), random.normal() - centre};
    }));
    const auto is_remote = [](const auto& row) {
        return std::hypot(row[0] - 2000, row[1] + 2000) < 6;
    };
    CHECK(share_where(drawn_list(copula, 100, 1), is_remote) == 1);
    const auto drawn = draw_rows(copula, 0, {0, 5000});
    const auto count = static_cast<double>(std::ranges::count(drawn.clusters, 1));
    CHECK((count > 4 && count < 30));
    CHECK(share_where(row_list(drawn.rows), is_remote) == count / 5000);
    CHECK(std::abs(filled_row(copula, {2000, absent})[1] + 2000) < 20);
    CHECK(copula.find_cluster(2) == nullptr);
}

TEST_CASE("a copula draws no training row, unless the table itself is full of repeats") {
    for (const Index values : {12, 2}) {
        const Table table = made_table(300, [&](Random& random) {
            std::vector<double> row(3);
            for (double& value : row) value = static_cast<double>(random.below(values));
            return row;
        });
        const auto training = row_list(table.values->all());
        const std::set seen(training.begin(), training.end());
        CHECK(share_where(drawn_list(copula_of(table), 500), [&](const auto& row) {
                  return seen.contains(row);
              }) == (values == 2 ? 1 : 0));
    }
}

TEST_CASE("a copula of one categorical column follows the sample weights") {
    const Table table = made_table(
        300, [](Random& random) { return std::vector{static_cast<double>(random.below(3))}; },
        {"a", "b", "c"});
    const auto codes = table.values->all().to_vector<double>();  // they are the weights too
    const auto copula = copula_of(table, {Array::of(codes)});
    const auto rows = drawn_list(copula, 1000);
    CHECK(share_where(rows, [](const auto& row) { return row[0] == 0; }) == 0);
    CHECK(std::abs(share_where(rows, [](const auto& row) { return row[0] == 2; }) - 0.67) < 0.08);
    CHECK(filled_row(copula, {absent})[0] == 2);
}

TEST_CASE("a drawn row depends on neither its block nor the threads") {
    const Table table = customer_table();
    const auto whole = drawn_list(copula_of(table), 50);
    with_threads(3, [&] {
        CHECK(row_list(draw_rows(copula_of(table), 0, {20, 30}).rows) ==
              RowList(whole.begin() + 20, whole.end()));
    });
}

TEST_CASE("a redacted copula holds no row's value, and nothing near an extreme one") {
    auto values = normal_matrix<double>(100, 2, 0);
    values(7, 1) = 500;
    const Table table = table_from(values);
    const Record record = copula_of(table).redacted().save();
    CHECK(!record.arrays.contains("hashes"));
    CHECK(gmm::Copula::load(record, table.schema, 1).range(1).second < 3);
    const std::set secrets(values.values().begin(), values.values().end());
    for (const auto& [name, array] : record.arrays) {
        CHECK(std::ranges::none_of(array.to_vector<double>(),
                                   [&](double x) { return secrets.contains(x) || x > 100; }));
    }
}

TEST_CASE("a damaged copula is refused") {
    const Table table = customer_table();
    const Record good = copula_of(table).save();
    const auto refuses = [&](const std::string& name, double value, std::string_view message) {
        Record record = good;
        auto numbers = record.arrays.at(name).to_vector<double>();
        numbers[0] = value;
        record.arrays[name] = Array::of(numbers).reshaped(good.arrays.at(name).shape());
        return fails_with(message, [&] { gmm::Copula::load(record, table.schema, 2); });
    };
    CHECK(refuses("scores/knots", 1e6, "does not fit"));
    CHECK(refuses("clusters/0/quantiles/y", 1e6, "must ascend"));
    CHECK(refuses("clusters/0/shares", -1, "must be positive"));
    CHECK(refuses("members/1/covariances", -1, "singular"));
    CHECK(fails_with("no cluster 0", [&] { gmm::Copula::load(good, table.schema, 0); }));
}

}  // namespace latent::test
