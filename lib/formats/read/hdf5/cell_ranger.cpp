// The .h5 files of 10x Genomics' Cell Ranger: counts of genes by cells, stored cell by cell. From
// version 3 they are in the group "matrix", and before that in a group for each genome.

#include "formats/input_format.hpp"
#include "store/hdf5/sparse.hpp"

namespace latent::formats {
namespace {

Strings count_matrices(const store::hdf5::Node& root) {
    Strings groups = root.children();
    std::erase_if(groups, [&](const std::string& name) {
        try {
            return !root.has(name + "/barcodes") || !root.has(name + "/shape") ||
                   !store::is_sparse_matrix(root[name]);
        } catch (const Error&) {
            return true;  // a link that leads nowhere or out of the file matters only if it is read
        }
    });
    return groups;
}

bool is_cell_ranger(const ReadRequest& request) {
    return store::hdf5::is_hdf5(request.file()) &&
           !count_matrices(store::hdf5::Node::open(request.input.path())).empty();
}

/// Cells are the rows, with their barcodes as "name".
AnnotatedArray read_cell_ranger(const ReadRequest& request) {
    const auto root = store::hdf5::Node::open(request.input.path());
    const Strings groups = count_matrices(root);
    const std::string name = request.array_path();
    if (name.empty() && groups.size() > 1)
        throw Error("it holds several genomes; name one as FILE:ARRAY: {}", join(groups, ", "));
    if (!name.empty() && !position(groups, name)) return hdf5_input.read(request);

    const auto group = root[name.empty() ? groups.at(0) : name];
    const std::string label = request.name();
    auto shape = group["shape"].rows(label)->all().to_vector<Index>();
    std::ranges::reverse(shape);
    AnnotatedArray contents{store::sparse_rows(store::sparse_parts(group, label), shape, label)};
    contents.rows.add("name", group["barcodes"].rows(label));
    for (const char* genes : {"features/name", "gene_names", "genes"}) {
        if (contents.schema.columns.empty() && group.has(genes))
            contents.schema.columns = as_names(*group[genes].rows(label));
    }
    contents.feature_types = group.has("features/feature_type")
                                 ? as_names(*group["features/feature_type"].rows(label))
                                 : Strings(contents.schema.columns.size());
    contents.is_sample = true;
    return contents;
}

}  // namespace

const InputFormat cell_ranger_input{
    .matches = is_cell_ranger, .read = read_cell_ranger, .has_named_arrays = true};

}  // namespace latent::formats
