#include "nn/network.hpp"

#include "support.hpp"

namespace latent::test {

TEST_CASE("dropout keeps the mean, and the gradient goes through the units that it spares") {
    nn::Parameters parameters;
    const nn::Network network(parameters, "net", {1, 1000, 1});
    fill(parameters[parameters.slot("net/0/weights")], 1);
    fill(parameters[network.last().weights], 0.001F);
    const Matrix<float> ones(50, 1, 1);
    nn::Activations activations;
    const auto output =
        network.forward(parameters, ones, activations, Precision::float32, {0.2F, 0, 0});
    double mean = 0;
    double square = 0;
    for (Index i = 0; i < 50; ++i) {
        mean += output(i, 0) / 50;
        square += (output(i, 0) - 1) * (output(i, 0) - 1) / 50;
    }
    CHECK(mean == doctest::Approx(1).epsilon(0.005));
    CHECK(square / (0.2 / 0.8 / 1000) == doctest::Approx(1).epsilon(0.3));

    // The output is proportional to the input, which is 1.
    nn::Gradient gradient(parameters, Precision::float32);
    Matrix<float> by_input(50, 1);
    network.backward(parameters, activations, ones, &gradient, by_input);
    CHECK(distance(Array::of(by_input.view()), Array::of(output)) < 1e-4);
}

}  // namespace latent::test
