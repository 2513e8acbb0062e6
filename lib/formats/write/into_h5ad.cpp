#include <fcntl.h>

#include "formats/read/hdf5/anndata.hpp"
#include "formats/write/h5ad.hpp"
#include "formats/write/into.hpp"

namespace latent::formats {
namespace {

using store::hdf5::Node;

/// What an .h5ad file holds where results are to go.
struct H5adContents {
    H5adContents(const store::Input& input, const MissingValues& missing)
        : original{input.location().describe()} {
        const Node root = Node::open(input.path());
        if (!root.has("obs")) throw Error("it is HDF5, but not an .h5ad file: it has no obs");
        const Node obs = root["obs"];
        has_obsm = root.has("obsm");
        auto about = obs.attributes();
        if (!obs.is_group() || about["_index"].size() != 1 ||
            (has_obsm && !root["obsm"].is_group()))
            throw Error("its layout is older than anndata 0.7; read and write it with anndata");

        const std::string index = about["_index"].to_vector<std::string>()[0];
        Progress silent;
        const Annotations columns = read_obs(input, silent);
        original.rows = columns.find("name")->rows();
        original.columns = {{index, columns.find("name")}};
        for (const Annotation& column : columns) {
            if (column.values->rows() == original.rows && column.values->columns() == 1)
                original.columns.push_back(column);
        }
        for (const AnnotatedArray& matrix : read_matrices(input, silent)) {
            const Table table{missing.marked(matrix.values), matrix.schema};
            original.tables.push_back({.name = original.name, .data = table, .rows = columns});
        }
        order = about["column-order"].to_vector<std::string>();
        in_obs.insert(order.begin(), order.end());
        for (const auto& name : obs.children()) in_obs.insert(name);
        for (const auto& name : has_obsm ? root["obsm"].children() : Strings())
            in_obsm.insert(name);
    }

    OriginalFile original;
    Strings order;  ///< the columns of obs that anndata reads
    std::set<std::string> in_obs;
    std::set<std::string> in_obsm;
    bool has_obsm;
};

}  // namespace

// HDF5's own copying breaks references, so the bytes are copied, and the copy is added to.
void add_to_h5ad(const store::Output& output, const IntoRequest& request) {
    const store::Input& original = request.original;
    auto found = within(original.location().describe(),
                        [&] { return H5adContents(original, request.options.missing); });
    const Parts added = match_rows(found.original, request).parts;
    output.write([&](const std::string& path) {
        output.writing([&] {
            const store::File copy(path, O_WRONLY);
            original.file()->copy_to([&](std::string_view bytes) { copy.write(bytes); });
        });
        AnnDataWriter writer(output, path, store::hdf5::Writer::Mode::extend);
        if (!found.has_obsm) writer.encode("/obsm", "dict", "0.1.0");
        Strings places;
        for (const Part& part : added) {
            const bool column = part.is_annotation();
            const std::string name = writer.add(part, column ? found.in_obs : found.in_obsm);
            if (column) found.order.push_back(name);
            places.push_back((column ? "obs/" : "obsm/") + name);
        }
        writer.set("/obs", "column-order", Array::of(found.order));
        writer.close();
        request.progress.note("adding " + listed(places));
    });
    note_unused_data(request);
}

}  // namespace latent::formats
