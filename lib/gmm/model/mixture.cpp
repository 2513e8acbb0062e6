#include "gmm/model/mixture.hpp"

#include <cmath>
#include <numeric>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::gmm {
namespace {

/// A mixture read from a file may have been typed in with a limited number of digits.
constexpr double input_tolerance = 1e-6;

Shape covariance_shape(Covariance model, Index components, Index dimensions) {
    Shape shape{components, dimensions};
    if (has_matrices(model)) shape.push_back(dimensions);
    return shape;
}

double total_weight(const Mixture& mixture) {
    return std::reduce(mixture.weights.begin(), mixture.weights.end()) +
           (mixture.noise ? mixture.noise->weight : 0);
}

bool is_symmetric(MatrixView<const double> matrix) {
    const auto m = as_eigen(matrix).array();
    const Eigen::VectorXd unit = as_eigen(matrix).diagonal().cwiseSqrt();
    const auto scale = unit.lazyProduct(unit.transpose()).array();
    return !((m - m.transpose()).abs() > input_tolerance * scale).any();
}

}  // namespace

double Noise::log_density(std::span<const double> row) const {
    double total = std::log(weight);
    for (std::size_t d = 0; d < low.size(); ++d) {
        if (row.empty() || !std::isnan(row[d])) total -= std::log(high[d] - low[d]);
    }
    return total;
}

Mixture::Mixture(Covariance covariance_model, Index components, Index dimensions,
                 std::span<const Index> levels)
    : model(covariance_model),
      weights(components),
      means(components, dimensions),
      covariances(components, has_matrices() ? dimensions * dimensions : dimensions),
      categories(levels, components) {}

Mixture Mixture::standard(Index dimensions) {
    Mixture single(Covariance::diag, 1, dimensions);
    single.weights = {1};
    fill(single.covariances.view(), 1);
    return single;
}

Matrix<double> Mixture::cholesky_factor(Index k) const {
    Matrix<double> result(has_matrices() ? dimensions() : 1, dimensions());
    std::ranges::copy(covariances.row(k), result.values().begin());
    auto values = as_eigen(result).array();
    if (!(has_matrices() ? cholesky(result) : (values > 0).all()))
        throw NumericalError("the covariance of component {} is singular", k);
    if (!has_matrices()) values = values.sqrt();
    return result;
}

Matrix<double> Mixture::whitening(Index k) const {
    Matrix<double> result = cholesky_factor(k);
    if (has_matrices()) {
        invert_lower(result);
    } else {
        for (double& value : result.values()) value = 1 / value;
    }
    return result;
}

bool Mixture::exceeds(Index k, double factor, std::span<const double> other) const {
    auto rest = copy_of<double>(covariances.view().row_range(k, 1));
    add_scaled(rest.values(), -factor, other);
    return has_matrices() ? cholesky({&rest(0, 0), dimensions(), dimensions()})
                          : (as_eigen(rest).array() > 0).all();
}

void Mixture::draw(Index k, const Matrix<double>& lower, Random& random,
                   std::span<double> out) const {
    std::ranges::copy(means.row(k), out.begin());
    for (Index j = 0; j < dimensions(); ++j) {  // x = μ + L·ε
        const double normal = random.normal();
        if (!has_matrices()) out[j] += lower(0, j) * normal;
        for (Index d = j; has_matrices() && d < dimensions(); ++d) out[d] += lower(d, j) * normal;
    }
    categories.draw(k, random, out.subspan(dimensions()));
}

Index Mixture::free_parameters() const {
    return gmm::free_parameters(model, components(), dimensions(), noise.has_value(),
                                categories.levels);
}

void Mixture::check() const {
    for (Index k = 0; k < components(); ++k) {
        if (weights[k] <= 0)
            throw Error("component {} has weight {}, and weights must be positive", k, weights[k]);
        if (has_matrices() && !is_symmetric(matrix(k)))
            throw Error("the covariance of component {} is not symmetric", k);
        cholesky_factor(k);
    }
    categories.check(input_tolerance);
    if (noise && !std::isfinite(noise->log_density()))
        throw Error("the noise needs a positive weight, and a box that is not flat");
    const double total = total_weight(*this);
    if (std::abs(total - 1) > input_tolerance)
        throw Error("the weights add up to {}, not to 1", total);
}

Mixture Mixture::select(std::span<const Index> chosen) const {
    Mixture result;
    result.model = model;
    result.weights = take(weights, chosen);
    result.means = take(means, chosen);
    result.covariances = take(covariances, chosen);
    result.categories = categories.select(chosen);
    result.noise = noise;
    return result;
}

Mixture Mixture::marginal(std::span<const Index> columns) const {
    Mixture result(model, components(), std::ssize(columns));
    result.weights = weights;
    result.categories = categories;
    if (noise)
        result.noise = {noise->weight, take(noise->low, columns), take(noise->high, columns)};
    as_eigen(result.means) = as_eigen(means)(Eigen::all, columns);
    if (!has_matrices()) as_eigen(result.covariances) = as_eigen(covariances)(Eigen::all, columns);
    for (Index k = 0; result.has_matrices() && k < components(); ++k)
        as_eigen(result.matrix(k)) = as_eigen(matrix(k))(columns, columns);
    return result;
}

Mixture Mixture::as(Covariance other) const {
    Mixture result = *this;
    result.model = other;
    if (result.has_matrices() == has_matrices()) return result;
    result.covariances = Mixture(other, components(), dimensions()).covariances;
    for (Index k = 0; k < components(); ++k) {
        for (Index d = 0; d < dimensions(); ++d) result.variance(k, d) = variance(k, d);
    }
    return result;
}

void Mixture::normalise() {
    const double total = total_weight(*this);
    for (double& weight : weights) weight /= total;
    if (noise) noise->weight /= total;
}

Record Mixture::save() const {
    Record record{
        {{"covariance", name_of(model)}},
        {{"weights", Array::of(weights)},
         {"means", Array::of(means.view())},
         {"covariances", Array::of(covariances.view())
                             .reshaped(covariance_shape(model, components(), dimensions()))}}};
    record.put("categories", categories.save());
    if (noise) {
        record.put("noise", {{{"weight", noise->weight}},
                             {{"low", Array::of(noise->low)}, {"high", Array::of(noise->high)}}});
    }
    return record;
}

Mixture Mixture::load(const Record& record) {
    const Shape shape = record.array("means", {Record::any, Record::any}).shape();
    auto categories = within(
        "group categories", [&] { return Categories::load(record.group("categories"), shape[0]); });
    if (shape[0] == 0 || shape[1] + categories.columns() == 0) throw Error("array means is empty");
    const auto model = parse_covariance(record.text("covariance"));
    if (!model)
        throw Error("covariance {} is not known to this version",
                    in_quotes(record.text("covariance")));
    const auto covariances =
        record.numbers("covariances", covariance_shape(*model, shape[0], shape[1]));
    Mixture mixture(*model, shape[0], shape[1]);
    mixture.weights = record.numbers("weights", {shape[0]});
    mixture.means = record.matrix("means", shape[0], shape[1]);
    std::ranges::copy(covariances, mixture.covariances.values().begin());
    mixture.categories = std::move(categories);
    if (record.values.contains("noise/weight")) {
        mixture.noise = {record.number("noise/weight"), record.numbers("noise/low", {shape[1]}),
                         record.numbers("noise/high", {shape[1]})};
    }
    return mixture;
}

void for_each_component(const Mixture& mixture, Callback<void(Index)> work) {
    constexpr Index values_per_task = 4096;
    const Index step =
        divide_up(values_per_task, std::max<Index>(mixture.covariances.columns(), 1));
    parallel_ranges(mixture.components(), step, [&](Index first, Index count) {
        for (Index k = first; k < first + count; ++k) work(k);
    });
}

}  // namespace latent::gmm
