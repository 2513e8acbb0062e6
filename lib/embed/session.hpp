#pragma once

#include <memory>
#include <optional>

#include "math/array.hpp"

namespace latent::embed {

/// An input or output of a graph.
struct Tensor {
    /// The extent along an axis, if the graph allows only one.
    std::optional<Index> fixed(std::size_t axis) const {
        return shape.at(axis) > 0 ? std::optional(shape[axis]) : std::nullopt;
    }
    /// "N x 3 x 224 x 224"
    std::string describe_shape() const { return replace_all(describe(shape), "-1", "N"); }

    std::string name;
    Type type;
    Shape shape;
};

/// An ONNX graph in ONNX Runtime. Each call runs on its caller's thread alone, and threads may call
/// at once: whole batches divide among threads better than the small products within one do.
class Session {
public:
    explicit Session(const std::string& path);
    ~Session();

    /// `values` go with `inputs`, and are converted to their types.  → float32
    Array run(const std::vector<Array>& values, const std::string& output) const;

    std::vector<Tensor> inputs;
    Strings outputs;

private:
    struct Runtime;
    std::unique_ptr<Runtime> runtime_;
};

}  // namespace latent::embed
