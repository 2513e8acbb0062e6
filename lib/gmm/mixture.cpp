#include "gmm/mixture.hpp"

#include <cmath>
#include <numeric>

#include "math/linear_algebra.hpp"

namespace latent::gmm {
namespace {

Shape covariance_shape(const Mixture& mixture) {
    Shape shape{mixture.components(), mixture.dimensions()};
    if (mixture.has_matrices()) shape.push_back(mixture.dimensions());
    return shape;
}

}  // namespace

Mixture::Mixture(Covariance covariance_model, Index components, Index dimensions)
    : model(covariance_model),
      weights(components),
      means(components, dimensions),
      covariances(components, has_matrices() ? dimensions * dimensions : dimensions) {}

Mixture Mixture::standard(Index dimensions) {
    Mixture single(Covariance::diag, 1, dimensions);
    single.weights = {1};
    fill(single.covariances.view(), 1);
    return single;
}

Matrix<double> Mixture::root(Index k) const {
    Matrix<double> result(has_matrices() ? dimensions() : 1, dimensions());
    std::ranges::copy(covariances.row(k), result.values().begin());
    bool definite = true;
    if (has_matrices()) {
        definite = cholesky(result);
    } else {
        for (double& value : result.values()) {
            definite = definite && value > 0;
            value = std::sqrt(value);
        }
    }
    if (!definite) throw Error("the covariance of component {} is singular", k);
    return result;
}

Index Mixture::free_parameters() const {
    const Index k = components();
    const Index d = dimensions();
    const Index each = has_matrices() ? d * (d + 1) / 2 : model == Covariance::diag ? d : 1;
    return k - 1 + k * d + (model == Covariance::tied ? each : k * each);
}

void Mixture::check() const {
    for (Index k = 0; k < components(); ++k) {
        if (weights[k] <= 0)
            throw Error("component {} has weight {}, and weights must be positive", k, weights[k]);
        root(k);
    }
    const double total = std::reduce(weights.begin(), weights.end());
    if (std::abs(total - 1) > 1e-6) throw Error("the weights add up to {}, not to 1", total);
}

void Mixture::copy_component(Index k, const Mixture& source, Index from) {
    weights[k] = source.weights[from];
    std::ranges::copy(source.means.row(from), means.row(k).begin());
    std::ranges::copy(source.covariances.row(from), covariances.row(k).begin());
}

Record Mixture::save() const {
    return {{{"covariance", name_of(model)}},
            {{"weights", Array::of(weights)},
             {"means", Array::of(means.view())},
             {"covariances", Array::of(covariances.view()).reshaped(covariance_shape(*this))}}};
}

Mixture Mixture::load(const Record& record) {
    const Shape shape = record.array("means", {Record::any, Record::any}).shape();
    if (element_count(shape) == 0) throw Error("array means is empty");
    Mixture mixture(record.choice<Covariance>("covariance"), shape[0], shape[1]);
    mixture.weights = record.numbers("weights", {shape[0]});
    std::ranges::copy(record.numbers("means", shape), mixture.means.values().begin());
    std::ranges::copy(record.numbers("covariances", covariance_shape(mixture)),
                      mixture.covariances.values().begin());
    return mixture;
}

}  // namespace latent::gmm
