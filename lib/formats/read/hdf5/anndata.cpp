#include "formats/read/hdf5/anndata.hpp"

#include "formats/input_format.hpp"
#include "formats/read/hdf5/coded_values.hpp"
#include "formats/read/hdf5/pandas.hpp"
#include "store/hdf5/sparse.hpp"
#include "store/umap.hpp"

namespace latent::formats {
namespace {

/// The members of a group, or the fields of a dataset of records.
Strings members_of(const store::hdf5::Node& node) {
    return node.is_group() ? node.children() : node.fields();
}

class AnnDataFile {
public:
    AnnDataFile(const store::Input& input, Progress& progress)
        : root_(store::hdf5::Node::open(input.path())),
          label_(input.location().describe()),
          progress_(progress) {}

    /// The paths of all matrices that have a row for each of obs.
    Strings matrices() const {
        Strings paths;
        for (const char* path : {"X", "raw/X", "raw.X"}) {
            if (root_.has(path)) paths.emplace_back(path);
        }
        for (const char* group : {"layers", "obsm"}) {
            if (!root_.has(group)) continue;
            for (const auto& name : members_of(root_[group]))
                paths.push_back(fmt::format("{}/{}", group, name));
        }
        return paths;
    }

    /// One of those, with the names of its columns.
    AnnotatedArray matrix(const std::string& path) const {
        if (path.starts_with("obsm/") && !root_["obsm"].is_group())
            return {root_["obsm"].field(path.substr(5), label_)};
        if (!root_[path].attribute("_index").empty()) {
            AnnotatedArray frame = from_data_frame(columns(path));
            frame.infer_roles = false;
            return frame;
        }
        AnnotatedArray contents{store::read_rows(root_[path], label_)};
        if (path.starts_with("obsm/")) return contents;
        const auto var = path.starts_with("raw") ? path.substr(0, 4) + "var" : "var";
        contents.schema.columns = as_names(*column(var, index_of(var)));
        // scanpy keeps those of Cell Ranger.
        if (position(members_of(root_[var]), "feature_types"))
            contents.feature_types = as_names(*column(var, "feature_types"));
        return contents;
    }

    Annotations obs() const {
        Annotations rows;
        rows.add("name", column("obs", index_of("obs")));
        for (const auto& [name, values] : columns("obs"))
            rows.add(name == "name" ? "obs_name" : name, values);
        return rows;
    }

private:
    std::string index_of(const std::string& frame) const {
        const Strings fields = root_[frame].fields();
        auto name = fields.empty() ? root_[frame].attribute("_index") : fields[0];
        if (name.empty()) throw Error("it is damaged: {} has no index", frame);
        return name;
    }

    /// All but the index.
    Annotations columns(const std::string& frame) const {
        const auto node = root_[frame];
        Annotations result;
        for (const auto& name : node.is_group()
                                    ? node.attributes()["column-order"].to_vector<std::string>()
                                    : node.fields()) {
            if (!node.is_group() && name == index_of(frame)) continue;
            if (node.is_group() && !is_column(node[name])) {
                progress_.warn(
                    fmt::format("{}: skipping {}/{}, which holds neither real numbers nor text",
                                label_, frame, name));
            } else {
                result.add(name, column(frame, name));
            }
        }
        return result;
    }

    static bool is_column(const store::hdf5::Node& node) {
        return node.is_group() ? node.has("codes") || node.has("mask") : node.is_readable();
    }

    Rows column(const std::string& frame, const std::string& name) const {
        return within(frame + '/' + name, [&] {
            if (!root_[frame].is_group())
                return decoded(root_[frame].field(name, label_),
                               fmt::format("uns/{}_categories", name));
            const auto node = root_[frame][name];
            if (!node.is_group())
                return decoded(node.rows(label_), fmt::format("{}/__categories/{}", frame, name));
            if (node.has("mask"))
                return masked_values(node["values"].rows(label_), node["mask"].rows(label_));
            const auto categories = fmt::format("{}/{}/categories", frame, name);
            if (!root_.has(categories)) throw Error("it is damaged: it has no categories");
            return decoded(node["codes"].rows(label_), categories);
        });
    }

    /// The categories that `codes` stand for, if the file has any at `path`.
    Rows decoded(const Rows& codes, const std::string& path) const {
        if (codes->type() >= Type::float32 || !root_.has(path)) return with_r_missing(codes);
        const auto node = root_[path];
        return category_values(codes, (node.is_group() ? node["values"] : node).rows(label_),
                               label_, path);
    }

    store::hdf5::Node root_;
    std::string label_;
    Progress& progress_;
};

/// Those of `paths` that `name` stands for: in full, without its group, or as "raw".
Strings matrices_called(const std::string& name, Strings paths) {
    if (position(paths, name)) return {name};
    const Strings spellings{"layers/" + name, "obsm/" + name, name + "/X", name + ".X"};
    std::erase_if(paths, [&](const std::string& path) { return !position(spellings, path); });
    return name == "X" ? Strings() : paths;
}

bool is_anndata(const ReadRequest& request) {
    if (!store::hdf5::is_hdf5(request.file())) return false;
    const auto root = store::hdf5::Node::open(request.input.path());
    return root.has("obs") && root.has("var") &&
           (!root["obs"].attribute("_index").empty() || !root["obs"].fields().empty());
}

/// X, or the layer, entry of obsm or "raw" that FILE:ARRAY names, with obs as annotations.
AnnotatedArray read_anndata(const ReadRequest& request) {
    const AnnDataFile file(request.input, request.progress);
    const std::string name = request.array_path();
    if (name.starts_with("obs/")) {
        const Annotations obs = file.obs();
        if (const Rows values = obs.find(name.substr(4))) return {values};
        throw Error("obs has no such column; it has {}", listed(obs.names()));
    }
    const Strings all = file.matrices();
    const Strings found = matrices_called(name.empty() ? "X" : name, all);
    if (found.size() > 1) throw Error("it may be {}; name it in full", join(found, " or "));
    if (found.empty()) {
        if (!name.empty() && store::hdf5::Node::open(request.input.path()).has(name))
            return hdf5_input.read(request);
        if (all.empty())
            throw Error(
                "it is an AnnData file with obs and var, but no X, layers or obsm, so no table of "
                "numbers");
        throw Error("there is no {}; name one of these as FILE:ARRAY: {}",
                    name.empty() ? "X" : "such array", join(all, ", "));
    }
    AnnotatedArray contents = file.matrix(found[0]);
    contents.rows = file.obs();
    if (request.options.expected_schema.wants_umap && name.empty() &&
        position(all, "obsm/X_umap")) {
        const Rows umap = file.matrix("obsm/X_umap").values;
        if (umap->shape() == Shape{contents.values->rows(), 2})
            store::keep_umap(contents.rows, umap);
    }
    return contents;
}

}  // namespace

Annotations read_obs(const store::Input& input, Progress& progress) {
    return AnnDataFile(input, progress).obs();
}

std::vector<AnnotatedArray> read_matrices(const store::Input& input, Progress& progress) {
    const AnnDataFile file(input, progress);
    std::vector<AnnotatedArray> matrices;
    for (const auto& path : file.matrices()) {
        try {
            const AnnotatedArray matrix = file.matrix(path);
            matrices.push_back({matrix.values, matrix.table().schema});
        } catch (const Error& error) {
            progress.detail(fmt::format("skipping {}: {}", path, error.what()));
        }
    }
    return matrices;
}

const InputFormat anndata_input{
    .matches = is_anndata, .read = read_anndata, .has_named_arrays = true};

}  // namespace latent::formats
