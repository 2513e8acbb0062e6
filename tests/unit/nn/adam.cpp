#include "nn/adam.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {
namespace {

struct OneLayer {
    explicit OneLayer(Precision moments = Precision::float32) : adam(parameters, moments) {}

    /// The gradient for random inputs, and random output gradients of that size.
    void set_gradient(Index seed, float size) {
        inputs = normal_matrix<float>(5, 9, seed);
        outputs = normal_matrix<float>(5, 21, seed + 100);
        for (float& value : outputs.values()) value *= size;
        gradient.clear();
        gradient.set_factored({weights, inputs, outputs});
        gradient.add_rows(bias, outputs);
    }

    nn::Parameters parameters;
    nn::Slot weights = parameters.add("weights", {9, 21});
    nn::Slot bias = parameters.add("bias", {21});
    nn::Gradient gradient{parameters, Precision::float32};
    nn::Adam adam;
    Matrix<float> inputs;
    Matrix<float> outputs;
};

}  // namespace

TEST_CASE("Adam follows the published rule, from a factored gradient as from a materialised one") {
    on_each_instruction_set([] {
        OneLayer fused;
        OneLayer flat;
        const std::size_t size = flat.parameters.values().size();
        std::vector<double> w(size);
        std::vector<double> m(size);
        std::vector<double> v(size);
        for (int step = 1; step <= 5; ++step) {
            fused.set_gradient(step, 1);
            flat.set_gradient(step, 1);
            const auto g = flat.gradient.flatten();
            for (std::size_t i = 0; i < size; ++i) {
                m[i] = 0.9 * m[i] + 0.1 * g[i];
                v[i] = 0.999 * v[i] + 0.001 * g[i] * g[i];
                w[i] -= 0.01 * m[i] / (1 - std::pow(0.9, step)) /
                        (std::sqrt(v[i] / (1 - std::pow(0.999, step))) + 1e-8);
            }
            REQUIRE(fused.adam.step(fused.parameters, fused.gradient, 0.01));
            REQUIRE(flat.adam.step(flat.parameters, flat.gradient, 0.01));
        }
        CHECK(std::ranges::equal(fused.parameters.values(), flat.parameters.values()));
        CHECK(distance(Array::of(fused.parameters.values()), Array::of(w)) < 2e-4);
    });
}

TEST_CASE("moments in bfloat16 follow those in float32, also as gradients fade") {
    on_each_instruction_set([] {
        OneLayer exact;
        OneLayer packed(Precision::bfloat16);
        for (int step = 0; step < 3000; ++step) {
            for (OneLayer* layer : {&exact, &packed}) {
                layer->set_gradient(step % 7, step < 500 ? 1 : 0.1F);
                REQUIRE(layer->adam.step(layer->parameters, layer->gradient, 0.001));
            }
        }
        // Rounded to nearest, the second moment would not have decayed, and steps would be a third.
        const auto ours = packed.parameters.values();
        const auto theirs = exact.parameters.values();
        CHECK(distance(Array::of(ours), Array::of(theirs)) < 0.02 * std::ranges::max(theirs));
    });
}

TEST_CASE("the optimiser's state survives a change of precision") {
    OneLayer packed(Precision::bfloat16);
    packed.set_gradient(0, 1);
    REQUIRE(packed.adam.step(packed.parameters, packed.gradient, 0.01));
    OneLayer exact;
    OneLayer again(Precision::bfloat16);
    exact.adam.restore(packed.adam.save());
    again.adam.restore(exact.adam.save());
    const Array moments = again.adam.save().arrays.at("moments");
    CHECK(distance(moments, packed.adam.save().arrays.at("moments")) == 0);
    const float g = packed.gradient.flatten()[0];
    CHECK(moments.matrix<float>()(0, 0) / g == doctest::Approx(0.1).epsilon(1e-3));
    CHECK(1000 * moments.matrix<float>()(1, 0) / g / g == doctest::Approx(1).epsilon(5e-3));
}

TEST_CASE("an outlying gradient is clipped, so that learning goes on after it") {
    const auto travel_after = [](float spike) {
        OneLayer layer;
        float before = 0;
        for (int step = 0; step < 200; ++step) {
            if (step == 150) before = layer.parameters[layer.bias](0, 0);
            layer.set_gradient(0, step == 10 ? spike : 1);
            REQUIRE(layer.adam.step(layer.parameters, layer.gradient, 0.01));
        }
        return layer.parameters[layer.bias](0, 0) - before;
    };
    CHECK(travel_after(1e9) / travel_after(1) > 0.8);
}

TEST_CASE("a gradient that is not finite changes nothing") {
    OneLayer layer;
    layer.set_gradient(0, NAN);
    CHECK_FALSE(layer.adam.step(layer.parameters, layer.gradient, 0.01));
    CHECK(std::ranges::all_of(layer.parameters.values(), [](float value) { return value == 0; }));
}

}  // namespace latent::test
