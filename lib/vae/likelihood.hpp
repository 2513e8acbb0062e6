#pragma once

#include <memory>

#include "math/random.hpp"
#include "nn/gradient.hpp"
#include "table/scaling.hpp"

namespace latent::vae {

enum class Family { bernoulli, gaussian, nb };
inline Strings names(Family /*tag*/) {
    return {"bernoulli", "gaussian", "nb"};
}

/// Where a Gaussian's variance comes from: one learnt for each column, or the decoder.
enum class Variance { column, row };
inline Strings names(Variance /*tag*/) {
    return {"column", "row"};
}

/// p(x|z), given the decoder's output for z. It works in the units of its own scaling.
class Likelihood {
public:
    explicit Likelihood(Scaling target_scaling) : scaling(std::move(target_scaling)) {}
    virtual ~Likelihood() = default;

    Index width() const { return std::ssize(scaling.centre); }
    /// The width of the decoder's output.
    virtual Index outputs() const = 0;
    /// The width of a row of gradients: the outputs, then whatever add_gradient() needs.
    virtual Index gradients() const { return outputs(); }

    /// Adds any parameters of its own.
    virtual void declare(nn::Parameters& /*parameters*/) {}
    /// Starts those, and the decoder's last bias, as the best guess that ignores z.
    virtual void initialise(nn::Parameters& parameters, std::span<float> bias,
                            const Summary& summary) const = 0;

    /// −log p(x|z) for each row; and, unless `gradient` is empty, `weight` times its gradient.
    virtual void evaluate(const nn::Parameters& parameters, MatrixView<const float> output,
                          MatrixView<const float> target, std::span<float> losses, float weight,
                          MatrixView<float> gradient) const = 0;
    virtual void add_gradient(MatrixView<const float> /*rows*/, nn::Gradient& /*gradient*/) const {}

    /// The expected row, or with `noise` a drawn one.
    virtual void generate(const nn::Parameters& parameters, std::span<const float> output,
                          Random* noise, std::span<float> row) const = 0;

    /// What turns a log density in scaled units into one in the data's own.
    virtual double log_jacobian() const { return 0; }
    /// Refuses rows, from row `first` of their table on, that it cannot describe.
    virtual void check(const Array& /*block*/, Index /*first*/, const Schema& /*schema*/) const {}

    /// Its settings, with its family under "likelihood".
    virtual void save(Record& record) const = 0;

    const Scaling scaling;
};

std::unique_ptr<Likelihood> load_likelihood(const Record& record, Index width);

}  // namespace latent::vae
