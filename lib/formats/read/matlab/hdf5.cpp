#include "formats/read/matlab/variable.hpp"
#include "store/hdf5/sparse.hpp"

namespace latent::formats::matlab {
namespace {

using store::hdf5::Node;

bool is_marked_empty(const Node& node) {
    return node.attribute("MATLAB_empty") == "1";
}

/// A matrix of zeros has only jc.
Rows sparse_group(const Node& group, const Shape& shape, const std::string& label) {
    const auto part = [&](const char* name, Type type) {
        return group.has(name) ? group[name].rows(label) : rows_of(Array(type, {0}));
    };
    return store::sparse_columns(
        {part("data", Type::float64), part("ir", Type::uint64), group["jc"].rows(label)}, shape);
}

Rows cell_dataset(const Node& node, const Shape& shape, const std::string& label) {
    Strings cells;
    for (const Node& cell : node.referents()) {
        if (cell.attribute("MATLAB_class") != "char") return nullptr;
        const Array characters = cell.rows(label)->all().converted(Type::uint16);
        if (characters.columns() != 1) return nullptr;
        cells.emplace_back(is_marked_empty(cell) ? "" : from_utf16(characters.bytes()));
    }
    return cell_texts(cells, shape);
}

Variable node_variable(const Node& node, const std::string& name, const std::string& label) {
    static const Strings numeric{"double", "single", "logical", "int8",  "uint8", "int16",
                                 "uint16", "int32",  "uint32",  "int64", "uint64"};
    Variable variable{name, node.attribute("MATLAB_class")};
    if (variable.kind.empty()) variable.kind = "unknown";
    if (is_marked_empty(node)) {
        variable.kind.insert(0, "empty ");
    } else if (const auto height = parse_integer(node.attribute("MATLAB_sparse"))) {
        const bool real = !node.has("data") || node["data"].is_readable();
        variable.kind = real ? "sparse" : "complex sparse";
        variable.shape = {*height, element_count(node["jc"].shape()) - 1};
        if (real) variable.read = std::bind_front(sparse_group, node, variable.shape, label);
    } else if (!node.is_group() && node.attribute("MATLAB_object_decode").empty()) {
        variable.shape = node.shape();
        std::ranges::reverse(variable.shape);
        if (variable.kind == "cell") {
            variable.read = std::bind_front(cell_dataset, node, variable.shape, label);
        } else if (position(numeric, variable.kind) && node.is_readable()) {
            variable.read = [=] { return transposed_rows(node.rows(label)); };
        } else if (!node.fields().empty()) {
            variable.kind.insert(0, "complex ");
        }
    }
    return variable;
}

}  // namespace

Variables hdf5_variables(const store::Input& input) {
    const auto root = Node::open(input.path());
    const std::string label = input.location().describe();
    Variables variables;
    for (const auto& name : root.children()) {
        if (name.starts_with('#')) continue;  // the parts of cells and objects
        const Node node = root[name];
        variables.push_back(node_variable(node, name, label));
        if (variables.back().kind != "struct" || !node.is_group()) continue;
        for (const auto& field : node.children()) {
            if (!node[field].attribute("MATLAB_class").empty())  // as in a single struct
                variables.push_back(
                    node_variable(node[field], fmt::format("{}.{}", name, field), label));
        }
    }
    return variables;
}

}  // namespace latent::formats::matlab
