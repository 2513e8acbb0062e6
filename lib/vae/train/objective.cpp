#include "vae/train/objective.hpp"

#include <cassert>
#include <cmath>

#include "image/binarization.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::vae {
namespace {

/// Hides some values of a row, so that the encoder learns to do without them.
void hide_values(std::span<double> row, Random random) {
    constexpr double highest_rate = 0.25;
    const double rate = highest_rate * random.uniform();
    for (double& value : row) value = random.uniform() < rate ? NAN : value;
}

}  // namespace

void Objective::read(std::span<const BatchIndices> indices, Index step, bool masking) {
    const Preprocessing& preprocessing = model_.preprocessing;
    batches_.clear();
    local_rows_.clear();
    source_rows_.clear();
    for (Index first = 0; const auto& [source, rows] : indices) {
        assert(source->columns() == preprocessing.row_width());
        const bool divided = source->is_sharded();
        const IndexRange share = divided ? own_rows(*source) : ranks::share(std::ssize(rows));
        for (Index i = 0; i < std::ssize(rows); ++i) {
            if (!share.contains(divided ? rows[i] : i)) continue;
            local_rows_.push_back(first + i);
            source_rows_.push_back(rows[i]);
        }
        batches_.push_back({rows, first});
        first += std::ssize(rows);
    }

    minibatch_.reshape(std::ssize(local_rows_), model_.widths());
    raw_.resize(indices.size());
    for (Index b = 0, first = 0; b < std::ssize(indices); ++b) {
        const RowSource& source = *indices[b].source;
        const Index end = batches_[b].first + batches_[b].size();
        const Index count =
            std::ranges::lower_bound(local_rows_, end) - local_rows_.begin() - first;
        Array& raw = raw_[b];
        if (raw.rows() < count || raw.type() != source.type())
            raw = Array(source.type(), {count, source.columns()});
        source.gather(std::span(source_rows_).subspan(first, count), raw);
        parallel_ranges(count, 16, [&](Index row, Index size) {
            for (Index i = row; model_.binarizes && i < row + size; ++i)
                binarize_row(raw, i, preprocessing.schema.width(), model_.white(),
                             Random(seed_, "pixels", step, source_rows_[first + i]));
            if (model_.decoder)
                model_.read_targets(raw, row, minibatch_, {first + row, size}, true);
            const auto inputs = minibatch_.inputs.row_range(first + row, size);
            if (!masking) return preprocessing.apply(raw, row, inputs);
            Matrix<double> seen = raw.row_range(row, size).to_matrix();
            for (Index i = 0; i < size; ++i)
                hide_values(seen.row(i).first(preprocessing.schema.width()),
                            Random(seed_, "masking", step, local_rows_[first + row + i]));
            preprocessing.apply(Array::of(seen.view()), 0, inputs);
        });
        first += count;
    }
}

MatrixView<const float> Objective::gather_from_ranks(MatrixView<const float> encoded) {
    if (ranks::count() == 1) return encoded;
    gathered_.reshape(batches_.back().first + batches_.back().size(), encoded.columns);
    fill(gathered_.view(), 0);
    for (Index i = 0; i < encoded.rows; ++i)
        std::ranges::copy(encoded.row(i), &gathered_(local_rows_[i], 0));
    ranks::sum(gathered_.values());
    return gathered_;
}

const Matrix<float>& Objective::evaluate(std::span<const BatchIndices> indices,
                                         std::span<const WeightedTerm> terms,
                                         std::span<const float> weights, Index step,
                                         nn::Gradient* gradient, DropoutRates dropout) {
    assert(!gradient || weights.size() == terms.size());
    read(indices, step, gradient && model_.preprocessing.flags_missing);
    const Precision precision = gradient ? gradient->precision() : Precision::float32;
    nn::Dropout{dropout.input, seed_, step, local_rows_}.apply(minibatch_.inputs,
                                                               nn::Dropout::input_layer);
    const auto encoded = gather_from_ranks(
        model_.encoder.forward(model_.parameters, minibatch_.inputs, activations_, precision,
                               {dropout.hidden, seed_, step, local_rows_}));
    codes_.reshape(encoded.rows, model_.posterior.units());
    const bool sampled =
        std::ranges::any_of(terms, [](const auto& each) { return each.term->reads_samples(); });
    for (const Batch& batch : batches_) {
        const Index draw = step * std::ssize(batches_) + (&batch - batches_.data());
        parallel_ranges(batch.size(), 16, [&](Index first, Index count) {
            for (Index i = first; i < first + count; ++i) {
                model_.posterior.forward(encoded.row(batch.first + i),
                                         Random(seed_, "posterior", draw, batch.rows[i]), codes_,
                                         batch.first + i, sampled);
            }
        });
    }

    Step view{model_,    batches_, codes_,   minibatch_, local_rows_,
              precision, nullptr,  gradient, step};
    if (gradient) {
        gradient->clear();
        code_gradients_.reshape(encoded.rows, model_.posterior.units());
        for (auto* part :
             {&code_gradients_.mean, &code_gradients_.log_variance, &code_gradients_.sample})
            fill(part->view(), 0);
        view.code_gradients = &code_gradients_;
    }
    losses_.reshape(std::ssize(terms), batches_[0].size());
    for (Index t = 0; t < std::ssize(terms); ++t) {
        terms[t].term->evaluate(view, gradient ? weights[t] : 0, losses_.row(t));
        view.previous_losses = losses_.row(t);
    }
    if (!gradient) return losses_;

    const auto by_encoded = by_encoded_.reshape(std::ssize(local_rows_), encoded.columns);
    for (Index i = 0; i < by_encoded.rows; ++i)
        model_.posterior.backward(codes_, code_gradients_, local_rows_[i], by_encoded.row(i));
    model_.encoder.backward(model_.parameters, activations_, by_encoded, gradient);
    if (ranks::count() > 1) ranks::sum(gradient->flatten().first(model_.network_parameters));
    return losses_;
}

}  // namespace latent::vae
