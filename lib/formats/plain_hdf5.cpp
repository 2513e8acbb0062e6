#include "formats/plain_hdf5.hpp"

#include "store/hdf5.hpp"
#include "store/sparse.hpp"

namespace latent::formats {
namespace {

std::string only_table(const store::hdf5::Node& root) {
    Strings tables;
    Strings vectors;
    Strings described;
    for (auto path : root.datasets()) {
        const std::string parent = path.substr(0, path.rfind('/'));
        if (parent != path && store::is_sparse_matrix(root[parent])) {
            if (!path.ends_with("/indptr")) continue;
            path = parent;
        } else if (!root[path].is_readable()) {
            continue;
        }
        const Rows array = within(path, [&] { return store::read_rows(root[path], path); });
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
    return store::read_rows(root[named.empty() ? only_table(root) : named],
                            input.location().describe());
}

}  // namespace latent::formats
