#pragma once

#include <memory>

#include "math/random.hpp"
#include "nn/gradient.hpp"
#include "preprocess/scaling.hpp"
#include "vae/likelihood/minibatch.hpp"

namespace latent::vae {

/// The argument of an exponential is clamped to this, so that its square fits float32.
constexpr float max_exponent = 40;

/// Where a row's gradient goes, times `weight`; nowhere if the pointers are null.
struct RowGradient {
    float weight = 0;
    float* by_outputs = nullptr;     ///< those of the decoder
    float* by_parameters = nullptr;  ///< those that the likelihoods have, one for each column
};

/// Adjacent observed columns of one row, for a likelihood's kernel. All pointers are at the first.
struct ObservedRun {
    Index first;  ///< among the likelihood's columns
    std::span<const float> targets;
    const float* outputs;
    double size_factor;
    RowGradient gradient;
};

/// p(x|z) for a range of columns, which are independent given the decoder's outputs for z. It works
/// in the units of its own scaling. A new one is a file in this folder that defines a Family.
class Likelihood {
public:
    /// The outputs are one block of width() for each of the `outputs_per_column`.
    Likelihood(Scaling target_scaling, ColumnType column_type, Index outputs_per_column = 1)
        : scaling(std::move(target_scaling)),
          type(column_type),
          columns{0, std::ssize(scaling.centre)},
          outputs{0, outputs_per_column * columns.count} {}
    virtual ~Likelihood() = default;

    Index width() const { return columns.count; }

    /// Adds `column_parameters`, if it has any, with their initial values.
    virtual void declare(nn::Parameters& /*parameters*/) {}

    /// −log p(x|z) of its observed columns in one row of `batch`. `decoded` and `gradient` are of
    /// the whole row.
    float loss(const nn::Parameters& parameters, const Minibatch& batch, Index row,
               std::span<const float> decoded, const RowGradient& gradient) const;

    /// From its own outputs, the mean of its own columns, or with `noise` a sample.
    virtual void generate(const nn::Parameters& parameters, std::span<const float> decoded,
                          Random* noise, std::span<float> row) const = 0;

    /// For counts: a log-likelihood of the row's observed columns whose mean and variance do not
    /// depend on the size factor.
    virtual double depth_adjusted(const nn::Parameters& parameters, const Minibatch& batch,
                                  Index row, std::span<const float> decoded) const {
        return -loss(parameters, batch, row, decoded, {});
    }
    /// Refuses values outside its support. The block starts at row `first` of its table.
    virtual void check(const Array& /*block*/, Index /*first*/, const Schema& /*schema*/) const {}

    /// Its settings.
    virtual void save(Record& /*record*/) const {}

    const Scaling scaling;
    const ColumnType type;
    /// Before training: the outputs that predict best without z. Empty if they are 0.
    std::vector<float> initial_outputs;
    IndexRange columns;          ///< of the targets; the Decoder places both ranges
    IndexRange outputs;          ///< of the decoder
    nn::Slot column_parameters;  ///< one for each column, or none

protected:
    /// For check(). If a value in its columns `is_invalid`, throws `error(value, found)`, where
    /// `found` reads like: row 3, column "price" is -1.
    void refuse_invalid(const Array& block, Index first, const Schema& schema,
                        const auto& is_invalid, const auto& error) const {
        block.visit_numbers([&](auto values) {
            for (Index i = 0; i < values.rows; ++i) {
                const auto row = values.row(i).subspan(columns.first, width());
                const auto bad = std::ranges::find_if(row, is_invalid);
                if (bad == row.end()) continue;
                throw error(static_cast<double>(*bad),
                            fmt::format("row {}, {} is {}", first + i + 1,
                                        schema.describe_column(&*bad - &values(i, 0)), +*bad));
            }
        });
    }

    /// Adam moves a parameter by about the learning rate in a step, and a log-variance or
    /// log-dispersion has far to go. It is this multiple of its parameter, to get there sooner.
    static constexpr float parameter_gain = 10;

private:
    /// loss() for a run. It sets the gradient by all of the run's outputs and parameters.
    virtual float run_loss(const nn::Parameters& parameters, const ObservedRun& run) const = 0;
};

using Likelihoods = std::vector<std::shared_ptr<Likelihood>>;

}  // namespace latent::vae
