#include "nn/dense.hpp"

namespace latent::nn {

void Dense::declare(Parameters& parameters, const std::string& path, Index inputs) {
    add_parameters(parameters, path, {inputs, outputs()}, outputs());
}

// Uniform, with a variance well below He's 2 / fan-in. A network then learns a smooth map first,
// and a VAE gives up the latent units that it does not need.
void Dense::initialise(Parameters& parameters, Random& random) const {
    fill_uniform(parameters[weights_],
                 (has_relu() ? 0.25 : 0.1) / static_cast<double>(weights_.rows), random);
}

void Dense::forward(const Parameters& parameters, MatrixView<const float> input,
                    MatrixView<float> output, Precision precision) const {
    multiply(input, parameters[weights_], output, precision,
             {.bias = bias(parameters), .relu = has_relu()});
}

void Dense::backward(const Parameters& parameters, const Backward& pass, Gradient* gradient) const {
    if (gradient) {
        gradient->set_factored({weights_, pass.input, pass.output_gradient});
        gradient->add_rows(bias_, pass.output_gradient);
    }
    if (!pass.input_gradient.data) return;
    // ∂L/∂input = ∂L/∂output · Wᵀ, where the ReLU before it was active
    multiply(pass.output_gradient, transposed(parameters[weights_]), pass.input_gradient,
             pass.precision, pass.through_relu(pass.input));
}

void Dense::set_constant(Parameters& parameters, IndexRange units, float value) const {
    fill(parameters[weights_].column_range(units.first, units.count), 0);
    fill(parameters[bias_].column_range(units.first, units.count), value);
}

}  // namespace latent::nn
