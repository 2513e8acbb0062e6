#pragma once

#include "table/held_out.hpp"
#include "vae/model.hpp"

namespace latent::vae {

/// The rows that one source gives to a step.
struct Batch {
    Index size() const { return std::ssize(rows); }

    std::span<const Index> rows;  ///< their numbers in the source
    Index first;                  ///< where they start among the step's codes
};

/// What the terms of the loss see. The first batch is of the training rows. Every rank has all the
/// codes, and so gets the whole gradient of a term that needs nothing else.
struct Step {
    const Model& model;
    std::span<const Batch> batches;
    const Codes& codes;
    const Minibatch& minibatch;  ///< the rows that this rank has read
    /// Their positions among the codes, ascending. Only the gradients of those codes are used.
    std::span<const Index> local_rows;
    Precision precision;
    /// Where terms add their gradients; both are null when the loss is only evaluated.
    Codes* code_gradients;
    nn::Gradient* gradient;
    Index number = 0;                          ///< of the step, for the noise that a term draws
    std::span<const float> previous_losses{};  ///< those of the term before this one in the list
};

/// One term of the loss, such as the KL to a prior. It may have parameters among the model's, and
/// state of its own.
class Term {
public:
    virtual ~Term() = default;

    /// Its name in the trace.
    virtual std::string name() const = 0;

    /// Gives its loss for each row of the first batch, and adds `weight` times the gradient of
    /// their sum.
    virtual void evaluate(const Step& step, float weight, std::span<float> losses) = 0;

    /// If no term of a step reads the samples, they are not drawn.
    virtual bool reads_samples() const { return true; }

    virtual void begin_epoch(Model& /*model*/, Index /*epoch*/) {}
    /// Further figures of the epoch that ends, for the trace.
    virtual std::vector<std::pair<std::string, double>> end_epoch() { return {}; }
    virtual Record save() const { return {}; }
    virtual void restore(const Record& /*state*/) {}
};

struct WeightedTerm {
    std::shared_ptr<Term> term;
    double weight = 1;
    double warm_up = 0;  ///< epochs over which the weight rises from zero
};

/// −log p(x|z), summed over the observed columns, for the first `batches`, which are equally long.
/// A plain autoencoder takes z from `&Codes::mean`. Nothing is learnt from the `held_out` rows of
/// the first batch's source.
std::shared_ptr<Term> reconstruction_term(Matrix<float> Codes::*z = &Codes::sample,
                                          Index batches = 1, HeldOutRows held_out = {});

/// KL(q(z|x) ‖ p(z)), where p is N(0, I), and uniform for a categorical variable.
std::shared_ptr<Term> standard_prior_term();

/// The same for the first `units` alone: a bound on their mutual information with the row. With a
/// negative weight it makes them anchors (Gao and others, 2019).
std::shared_ptr<Term> anchor_term(Index units);

}  // namespace latent::vae
