// Any HDF5 file: the dataset that FILE:ARRAY names, or else its only table of numbers.

#include "formats/format.hpp"
#include "store/hdf5.hpp"
#include "store/sparse.hpp"

namespace latent::formats {
namespace {

/// A list of records, as R and PyTables write a data frame. Complex numbers are records too.
bool is_record_table(const store::hdf5::Node& node) {
    const Strings fields = node.fields();
    return !fields.empty() && fields != Strings{"r", "i"} && fields != Strings{"real", "imag"} &&
           node.shape().size() == 1;
}

std::string only_table(const store::hdf5::Node& root) {
    Strings tables;
    Strings vectors;
    Strings described;
    for (auto path : root.datasets()) {
        const std::string parent = path.substr(0, path.rfind('/'));
        if (path.find("_i_table/") != std::string::npos) continue;  // an index of PyTables
        if (parent != path && store::is_sparse_matrix(root[parent])) {
            if (!path.ends_with("/indptr")) continue;
            described.push_back(fmt::format("/{} (sparse)", parent));
            tables.push_back(parent);
        } else if (is_record_table(root[path])) {
            described.push_back(
                fmt::format("/{} ({})", path, counted(root[path].shape()[0], "record")));
            tables.push_back(path);
        } else if (root[path].is_readable()) {
            const Rows array = within(path, [&] { return root[path].rows(path); });
            described.push_back(fmt::format("/{} ({})", path, describe(array->shape())));
            const bool table = array->shape().size() > 1 && array->type() != Type::text;
            (table ? tables : vectors).push_back(path);
        }
    }
    const Strings& candidates = tables.empty() ? vectors : tables;
    if (candidates.size() == 1) return candidates[0];
    if (candidates.empty()) throw Error("it holds no array of real numbers");
    throw Error("it holds several arrays; name one as FILE:ARRAY: {}", join(described, ", "));
}

bool is_plain_hdf5(const Request& request) {
    return store::hdf5::is_hdf5(request.file());
}

Contents read_plain_hdf5(const Request& request) {
    const auto root = store::hdf5::Node::open(request.input.path());
    const std::string& named = request.array();
    if (!named.empty() && !root.has(named)) {
        throw Error("there is no such array; there are {}", listed(root.datasets()));
    }
    const auto node = root[named.empty() ? only_table(root) : named];
    const std::string label = request.name();
    if (!is_record_table(node)) return {store::read_rows(node, label)};
    Annotations frame;
    for (const auto& name : node.fields())
        frame.add(name,
                  within("field " + in_quotes(name), [&] { return node.field(name, label); }));
    return frame_contents(frame);
}

}  // namespace

const InputFormat hdf5_input{is_plain_hdf5, read_plain_hdf5, Holds::named_arrays};

}  // namespace latent::formats
