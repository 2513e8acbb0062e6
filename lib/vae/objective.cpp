#include "vae/objective.hpp"

#include "base/threads.hpp"

namespace latent::vae {

void Objective::read(std::span<const Request> requests) {
    Index total = 0;
    for (const Request& request : requests) total += std::ssize(request.rows);
    const auto inputs = input_.reshape(total, model_.schema.width());
    const auto targets = target_.reshape(total, model_.schema.width());
    raw_.resize(requests.size());
    batches_.clear();
    Index first = 0;
    for (const Request& request : requests) {
        const Index count = std::ssize(request.rows);
        Array& raw = raw_[batches_.size()];
        if (raw.rows() < count || raw.type() != request.source->type())
            raw = Array(request.source->type(), {count, inputs.columns});
        request.source->gather(request.rows, raw);
        parallel_ranges(count, 16, [&](Index row, Index size) {
            model_.input_scaling.apply(raw, row, inputs.row_range(first + row, size));
            model_.likelihood->scaling.apply(raw, row, targets.row_range(first + row, size));
        });
        batches_.push_back(
            {request.rows, first, inputs.row_range(first, count), targets.row_range(first, count)});
        first += count;
    }
}

const Matrix<float>& Objective::evaluate(std::span<const Request> requests,
                                         std::span<const WeightedTerm> terms,
                                         std::span<const float> weights, Index step,
                                         nn::Gradient* gradient, float dropout) {
    read(requests);
    const Precision precision = gradient ? gradient->precision() : Precision::float32;
    const auto head = model_.encoder.forward(model_.parameters, input_.view(), activations_,
                                             precision, {dropout, seed_, step});
    codes_.reshape(head.rows, model_.posterior.units());
    for (const Batch& batch : batches_) {
        const Index draw = step * std::ssize(batches_) + (&batch - batches_.data());
        parallel_ranges(std::ssize(batch.rows), 16, [&](Index first, Index count) {
            for (Index i = first; i < first + count; ++i) {
                model_.posterior.forward(head.row(batch.first + i),
                                         Random(seed_, "posterior", draw, batch.rows[i]), codes_,
                                         batch.first + i);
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
    const Step view{model_,  batches_, codes_, precision, gradient ? &code_gradients_ : nullptr,
                    gradient};
    losses_.reshape(std::ssize(terms), std::ssize(requests[0].rows));
    for (Index t = 0; t < std::ssize(terms); ++t)
        terms[t].term->evaluate(view, gradient ? weights[t] : 0, losses_.row(t));

    if (gradient) {
        const auto head_gradient = head_gradient_.reshape(head.rows, head.columns);
        for (Index i = 0; i < head.rows; ++i)
            model_.posterior.backward(codes_, code_gradients_, i, head_gradient.row(i));
        model_.encoder.backward(model_.parameters, activations_, head_gradient, gradient);
    }
    return losses_;
}

}  // namespace latent::vae
