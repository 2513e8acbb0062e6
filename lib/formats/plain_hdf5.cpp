#include "formats/plain_hdf5.hpp"

#include "store/hdf5.hpp"

namespace latent::formats {
namespace {

std::string only_table(const store::hdf5::Node& root) {
    Strings tables;
    Strings vectors;
    Strings described;
    for (const auto& path : root.datasets()) {
        if (path.ends_with("indptr"))
            throw Error("it holds a sparse matrix, which cannot be read; save a dense one");
        if (!root[path].is_readable()) continue;
        const Rows array = within(path, [&] { return root[path].rows(path); });
        described.push_back(fmt::format("/{} ({})", path, describe(array->shape())));
        const bool table = array->shape().size() > 1 && array->type() != Type::text;
        (table ? tables : vectors).push_back(path);
    }
    const Strings& candidates = tables.empty() ? vectors : tables;
    if (candidates.size() == 1) return candidates[0];
    if (candidates.empty()) throw Error("it holds no array of numbers");
    throw Error("it holds several arrays; name one as FILE:ARRAY: {}", join(described, ", "));
}

}  // namespace

Rows read_plain_hdf5(const store::Input& input) {
    const auto root = store::hdf5::Node::open(input.path());
    const std::string& named = input.location().array;
    if (!named.empty() && !root.has(named)) {
        throw Error("there is no such array; there are {}", listed(root.datasets()));
    }
    return root[named.empty() ? only_table(root) : named].rows(input.location().describe());
}

}  // namespace latent::formats
