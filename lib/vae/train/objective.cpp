#include "vae/train/objective.hpp"

#include "parallel/parallel_for.hpp"

namespace latent::vae {

void Objective::read(std::span<const Request> requests) {
    batches_.clear();
    own_.clear();
    own_rows_.clear();
    for (Index first = 0; const auto& [source, rows] : requests) {
        const bool divided = source->is_divided();
        const IndexRange share = divided ? own_rows(*source) : ranks::share(std::ssize(rows));
        for (Index i = 0; i < std::ssize(rows); ++i) {
            if (!share.contains(divided ? rows[i] : i)) continue;
            own_.push_back(first + i);
            own_rows_.push_back(rows[i]);
        }
        batches_.push_back({rows, first});
        first += std::ssize(rows);
    }

    const auto inputs = input_.reshape(std::ssize(own_), model_.schema.width());
    const auto targets = target_.reshape(std::ssize(own_), model_.schema.width());
    raw_.resize(requests.size());
    for (Index b = 0, first = 0; b < std::ssize(requests); ++b) {
        const RowSource& source = *requests[b].source;
        const Index count = std::ranges::lower_bound(own_, batches_[b].first + batches_[b].size()) -
                            own_.begin() - first;
        Array& raw = raw_[b];
        if (raw.rows() < count || raw.type() != source.type())
            raw = Array(source.type(), {count, inputs.columns});
        source.gather(std::span(own_rows_).subspan(first, count), raw);
        parallel_ranges(count, 16, [&](Index row, Index size) {
            model_.input_scaling.apply(raw, row, inputs.row_range(first + row, size));
            model_.likelihood->scaling.apply(raw, row, targets.row_range(first + row, size));
        });
        first += count;
    }
}

MatrixView<const float> Objective::with_other_ranks(MatrixView<const float> heads) {
    if (ranks::count() == 1) return heads;
    heads_.reshape(batches_.back().first + batches_.back().size(), heads.columns);
    fill(heads_.view(), 0);
    for (Index i = 0; i < heads.rows; ++i) std::ranges::copy(heads.row(i), &heads_(own_[i], 0));
    ranks::sum(heads_.values());
    return heads_;
}

const Matrix<float>& Objective::evaluate(std::span<const Request> requests,
                                         std::span<const WeightedTerm> terms,
                                         std::span<const float> weights, Index step,
                                         nn::Gradient* gradient, float dropout) {
    read(requests);
    const Precision precision = gradient ? gradient->precision() : Precision::float32;
    const auto head = with_other_ranks(model_.encoder.forward(
        model_.parameters, input_.view(), activations_, precision, {dropout, seed_, step, own_}));
    codes_.reshape(head.rows, model_.posterior.units());
    const bool draws =
        std::ranges::any_of(terms, [](const auto& each) { return each.term->reads_samples(); });
    for (const Batch& batch : batches_) {
        const Index draw = step * std::ssize(batches_) + (&batch - batches_.data());
        parallel_ranges(std::ssize(batch.rows), 16, [&](Index first, Index count) {
            for (Index i = first; i < first + count; ++i) {
                model_.posterior.forward(head.row(batch.first + i),
                                         Random(seed_, "posterior", draw, batch.rows[i]), codes_,
                                         batch.first + i, draws);
            }
        });
    }

    if (gradient) {
        gradient->clear();
        code_gradients_.reshape(head.rows, model_.posterior.units());
        for (auto* part :
             {&code_gradients_.mean, &code_gradients_.log_variance, &code_gradients_.sample})
            fill(part->view(), 0);
    }
    const Step view{model_,
                    batches_,
                    codes_,
                    own_,
                    target_.view(),
                    precision,
                    gradient ? &code_gradients_ : nullptr,
                    gradient};
    losses_.reshape(std::ssize(terms), std::ssize(requests[0].rows));
    for (Index t = 0; t < std::ssize(terms); ++t)
        terms[t].term->evaluate(view, gradient ? weights[t] : 0, losses_.row(t));

    if (gradient) {
        const auto head_gradient = head_gradient_.reshape(std::ssize(own_), head.columns);
        for (Index i = 0; i < head_gradient.rows; ++i)
            model_.posterior.backward(codes_, code_gradients_, own_[i], head_gradient.row(i));
        model_.encoder.backward(model_.parameters, activations_, head_gradient, gradient);
        if (ranks::count() > 1) ranks::sum(gradient->flatten().first(model_.own_parameters));
    }
    return losses_;
}

}  // namespace latent::vae
