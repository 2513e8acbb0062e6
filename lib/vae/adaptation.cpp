#include "vae/adaptation.hpp"

#include "math/eigen.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"
#include "vae/inference.hpp"

namespace latent::vae {
namespace {

constexpr Index adaptation_rows = 5000;
constexpr Index offset_rows = 500;
constexpr int offset_iterations = 16;
/// Rprop's steps grow while the gradient keeps its sign, and shrink when it turns.
constexpr float first_offset_step = 0.2F;
constexpr float step_growth = 1.2F;
constexpr float step_shrinkage = 0.5F;
/// Of the normal prior on an offset, which keeps that of a small batch near 0.
constexpr float offset_variance = 0.25F;

/// The gradient by the offsets of −log p(x|z) for the `batch`, and of their prior.
Matrix<float> offset_gradient(const Model& model, const Minibatch& batch,
                              const Matrix<float>& codes) {
    const Decoder& decoder = model.decoder.value();
    Decoder::Activations activations;
    const auto decoded = decoder.forward(model.parameters, codes, batch.design, activations);
    nn::AlignedMatrix output_buffer;
    nn::AlignedMatrix parameter_buffer;
    const auto by_outputs = output_buffer.reshape(decoded.rows, decoded.columns);
    const auto unused = parameter_buffer.reshape(decoded.rows, decoder.target_width());
    parallel_for(decoded.rows, [&](Index i) {
        decoder.loss(model.parameters, batch, i, decoded.row(i),
                     {1, &by_outputs(i, 0), &unused(i, 0)});
    });
    const auto added =
        batch.design.column_range(model.covariates().trained_terms, decoder.offsets.rows());
    Matrix<float> gradient(decoder.offsets.rows(), decoded.columns);
    as_eigen(gradient) = as_eigen(added).transpose() * as_eigen(by_outputs) +
                         as_eigen(decoder.offsets) / offset_variance;
    return gradient;
}

/// By Rprop (Riedmiller and Braun, 1993), which needs only the gradient's sign, and so suits every
/// likelihood. The offsets before `first` stay as they are.
void fit_offsets(Model& model, const Array& sample, Index first) {
    const Matrix<float> codes = encode(model, sample, false).mean;
    Minibatch batch;
    batch.reshape(sample.rows(), model.widths());
    model.read_targets(sample, 0, batch, {0, sample.rows()}, true);
    const auto offsets = model.decoder->offsets.values();
    std::vector<float> steps(offsets.size());
    for (int iteration = 0; iteration < offset_iterations; ++iteration) {
        const Matrix<float> gradient = offset_gradient(model, batch, codes);
        for (Index at = first * gradient.columns(); at < std::ssize(offsets); ++at) {
            const float slope = gradient.values()[at];
            if (iteration == 0)
                steps[at] = std::copysign(first_offset_step, slope);
            else
                steps[at] *= steps[at] * slope > 0 ? step_growth : -step_shrinkage;
            offsets[at] -= steps[at];
        }
    }
}

}  // namespace

void adapt_to_new_levels(Model& model, const Rows& values, const Annotations& annotations,
                         Progress& progress) {
    Covariates& covariates = model.preprocessing.covariates;
    const Index first_term = std::ssize(covariates.terms);
    const Strings added = covariates.add_levels(annotations, values->rows());
    if (added.empty()) return;
    progress.note(fmt::format("adapting the model to {} that it has not seen: {}",
                              counted(std::ssize(added), "level"), listed(added)));
    const Array design = covariates.sparse_design(annotations, {0, values->rows()});
    const auto sample = [&](Index size) {
        const auto rows = sample_by_terms(design.matrix<float>(), size, first_term);
        return side_by_side({with_rows(values, rows), with_rows(rows_of(design), rows)})->all();
    };
    model.check(*values);
    model.preprocessing.extend_correction(sample(adaptation_rows));
    Matrix<float>& offsets = model.decoder.value().offsets;
    const Index earlier = offsets.rows();
    offsets =
        with_more_rows(offsets, earlier + std::ssize(added), model.decoder->network.outputs());
    fit_offsets(model, sample(offset_rows), earlier);
}

Rows with_covariates(const Model& model, const Rows& values, const Annotations& annotations,
                     Index first) {
    if (model.covariates().empty()) return values;
    const Array design = model.covariates().sparse_design(annotations, {first, values->rows()});
    return side_by_side({values, rows_of(design)});
}

}  // namespace latent::vae
