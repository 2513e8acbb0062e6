#pragma once

#include "vae/loss/term.hpp"
#include "zsl/model/gaussians.hpp"

namespace latent::zsl {

/// KL_y − λ·R, for R = −log Σ_c exp(−KL_c) and the margin λ. The gradient replaces the KLs.
float margin_loss(std::span<float> divergences, Index label, float margin);

/// Turns q into the target distribution of self-training: p ∝ q² / (the column's sum).  [N×C]
void sharpen(MatrixView<float> probabilities);

/// The margin loss of the training rows, against Gaussians that a subclass provides. The seen
/// classes come first among those.
class MarginTerm : public vae::Term {
public:
    MarginTerm(std::vector<Index> labels, Index seen_count, double margin)
        : seen(seen_count), labels_(std::move(labels)), margin_(static_cast<float>(margin)) {}

    std::string name() const override { return "margin"; }
    void evaluate(const vae::Step& step, float weight, std::span<float> losses) final;

protected:
    const Index seen;

private:
    virtual density::DiagonalGaussians classes(const vae::Step& step) = 0;
    virtual void backward(const vae::Step& step, const Gaussians& gradient) = 0;
    /// How many of the step's rows are compared with the classes.
    virtual Index rows(const vae::Step& step) const { return step.batches[0].size(); }
    /// Does for row `i` of the second batch what margin_loss() does for the first.
    virtual float unlabeled_loss(const vae::Step& /*step*/, Index /*i*/,
                                 std::span<float> /*divergences*/) const {
        return 0;
    }

    std::vector<Index> labels_;
    float margin_;
    Matrix<float> table_;
    Gaussians gradient_;
};

/// The class means are the codes of the second batch, the prototypes. The variances are fixed.
class PrototypeMargin : public MarginTerm {
public:
    PrototypeMargin(std::vector<Index> labels, Matrix<float> log_variances, double margin)
        : MarginTerm(std::move(labels), log_variances.rows(), margin),
          log_variances_(std::move(log_variances)) {}

    bool reads_samples() const override { return false; }

private:
    density::DiagonalGaussians classes(const vae::Step& step) override {
        return {step.codes.mean.view().row_range(step.batches[1].first, seen), log_variances_};
    }
    void backward(const vae::Step& step, const Gaussians& gradient) override;

    Matrix<float> log_variances_;
};

/// Unlabelled rows, which make the second batch.
struct Transductive {
    Rows rows{};
    Index first_candidate = 0;  ///< their classes are this one and those after it
    float unseen_bias = 0;
};

/// The published loss: a layer maps each class's scaled attributes to its Gaussian. Unlabelled rows
/// add KL(p ‖ q), where q = softmax(−KL) and p is q sharpened at the start of the epoch.
class LinearPriorMargin : public MarginTerm {
public:
    LinearPriorMargin(std::vector<Index> labels, Index seen_count, double margin,
                      nn::Sequential layer, Matrix<float> attributes, nn::Dropout dropout = {},
                      Transductive transductive = {})
        : MarginTerm(std::move(labels), seen_count, margin),
          layer_(std::move(layer)),
          attributes_(std::move(attributes)),
          dropout_(dropout),
          transductive_(std::move(transductive)) {}

    density::DiagonalGaussians gaussians(const nn::Parameters& parameters) {
        return forward(parameters, attributes_);
    }

    void begin_epoch(vae::Model& model, Index epoch) override;
    Record save() const override { return {{}, {{"targets", Array::of(targets_.view())}}}; }
    void restore(const Record& state) override {
        targets_ =
            copy_of<float>(state.array("targets", {Record::any, Record::any}).matrix<float>());
    }

private:
    density::DiagonalGaussians classes(const vae::Step& step) override;
    density::DiagonalGaussians forward(const nn::Parameters& parameters,
                                       MatrixView<const float> attributes);
    void backward(const vae::Step& step, const Gaussians& gradient) override;
    Index rows(const vae::Step& step) const override { return step.codes.mean.rows(); }
    float unlabeled_loss(const vae::Step& step, Index i,
                         std::span<float> divergences) const override;
    /// Turns KLs into logits, and gives those of the candidates.
    std::span<float> candidate_logits(std::span<float> divergences) const;

    nn::Sequential layer_;
    Matrix<float> attributes_;
    nn::Dropout dropout_;  ///< of the attributes
    Transductive transductive_;
    Matrix<float> targets_;
    Matrix<float> kept_attributes_;
    nn::Activations activations_;
    Matrix<float> output_gradient_;
};

}  // namespace latent::zsl
