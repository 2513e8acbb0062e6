// Any HDF5 file: the dataset that FILE:ARRAY names, or else its only table of numbers.

#include "formats/input_format.hpp"
#include "formats/read/hdf5/coded_values.hpp"
#include "formats/read/hdf5/pandas.hpp"
#include "store/hdf5/hdf5.hpp"
#include "store/hdf5/sparse.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

/// A list of records, as R and PyTables write a data frame. Complex numbers are records too.
bool is_record_table(const store::hdf5::Node& node) {
    const Strings fields = node.fields();
    return !fields.empty() && fields != Strings{"r", "i"} && fields != Strings{"real", "imag"} &&
           node.shape().size() == 1;
}

/// The outermost group above a dataset that is read as one table; else the dataset itself.
std::string owner_of(const store::hdf5::Node& root, const std::string& path) {
    for (auto slash = path.find('/', 1); slash != std::string::npos;
         slash = path.find('/', slash + 1)) {
        const auto group = root[path.substr(0, slash)];
        if (store::is_sparse_matrix(group) || is_pandas(group)) return path.substr(0, slash);
    }
    return path;
}

std::string only_table(const store::hdf5::Node& root, const ReadRequest& request) {
    Strings tables;
    Strings vectors;
    Strings described;
    Strings all;
    for (const auto& dataset : root.datasets()) {
        if (dataset.find("_i_table/") != std::string::npos) continue;  // an index of PyTables
        const std::string path = owner_of(root, dataset);
        if (!all.empty() && all.back() == path) continue;
        all.push_back(path);
        const auto node = root[path];
        if (node.is_group()) {
            described.push_back(
                fmt::format("/{} ({})", path, is_pandas(node) ? "pandas" : "sparse"));
            tables.push_back(path);
        } else if (is_record_table(node)) {
            described.push_back(fmt::format("/{} ({})", path, counted(node.shape()[0], "record")));
            tables.push_back(path);
        } else if (node.is_readable()) {
            const Rows array = within(path, [&] { return node.rows(path); });
            described.push_back(fmt::format("/{} ({})", path, describe(array->shape())));
            const bool table = array->shape().size() > 1 && array->type() != Type::text;
            (table ? tables : vectors).push_back(path);
        }
    }
    const Strings& candidates = tables.empty() ? vectors : tables;
    if (candidates.empty()) throw Error("it holds no array of real numbers");
    if (candidates.size() > 1)
        throw Error("it holds several arrays; name one as FILE:ARRAY: {}", join(described, ", "));
    request.note_others(candidates[0], all);
    return candidates[0];
}

/// What a dataset's attributes say that its values stand for: rhdf5 marks R's arrays, and netCDF
/// has the CF conventions.
Rows interpreted(Rows values, const std::map<std::string, Array>& attributes) {
    if (values->type() == Type::text)
        return attributes.contains("as.na") ? with_missing(values, "NA") : values;
    const auto numbers = [&](const char* name) {
        const auto found = attributes.find(name);
        return found == attributes.end() || found->second.type() == Type::text
                   ? std::vector<double>()
                   : found->second.to_vector<double>();
    };
    if (attributes.contains("rhdf5-NA.OK")) values = with_r_missing(values);
    if (attributes.contains("storage.mode") && values->type() == Type::int8)
        values = with_missing(values, std::vector{-128.0});  // R's logical NA
    values = with_missing(with_missing(values, numbers("_FillValue")), numbers("missing_value"));

    const auto scale = numbers("scale_factor");
    const auto offset = numbers("add_offset");
    if (scale.size() != 1 && offset.size() != 1) return values;
    const double factor = scale.empty() ? 1 : scale[0];
    const double shift = offset.empty() ? 0 : offset[0];
    const auto unpack = [=](const Array& block, Index /*first*/) {
        auto unpacked = block.to_vector<double>();
        for (double& value : unpacked) value = value * factor + shift;
        return Array::of(unpacked).reshaped(block.shape());
    };
    return transformed(values, Type::float64, values->columns(), unpack);
}

/// A loom file has genes as rows and cells as columns, with their names under one of two keys.
void add_loom_names(const store::hdf5::Node& root, const std::string& label,
                    AnnotatedArray& contents) {
    const auto* genes = root.has("row_attrs/Gene") ? "row_attrs/Gene" : "row_attrs/var_names";
    if (root.has(genes)) contents.rows.add("name", root[genes].rows(label));
    const auto* cells = root.has("col_attrs/CellID") ? "col_attrs/CellID" : "col_attrs/obs_names";
    if (root.has(cells)) contents.schema.columns = as_names(*root[cells].rows(label));
}

bool is_plain_hdf5(const ReadRequest& request) {
    return store::hdf5::is_hdf5(request.file());
}

AnnotatedArray read_plain_hdf5(const ReadRequest& request) {
    const auto root = store::hdf5::Node::open(request.input.path());
    const std::string& named = request.array();
    if (!named.empty() && !root.has(named))
        throw Error("there is no such array; there are {}", listed(root.datasets()));
    const std::string path = named.empty() ? only_table(root, request) : named;
    const auto node = root[path];
    const std::string label = request.name();
    if (is_pandas(node)) return read_pandas(node, label);
    if (!is_record_table(node)) {
        const Rows values = enumerated_values(store::read_rows(node, label), node.enumeration());
        AnnotatedArray contents{interpreted(values, node.attributes())};
        if (const auto name = path.substr(path.starts_with('/') ? 1 : 0);
            name == "matrix" || name.starts_with("layers/"))
            add_loom_names(root, label, contents);
        return contents;
    }
    if (const auto owner = root[owner_of(root, path)]; is_pandas(owner))
        return read_pandas(owner, label);
    Annotations frame;
    for (const auto& name : node.fields()) {
        frame.add(name, within("field " + in_quotes(name), [&] {
                      return with_r_missing(
                          enumerated_values(node.field(name, label), node.enumeration(name)));
                  }));
    }
    return from_data_frame(frame);
}

}  // namespace

const InputFormat hdf5_input{
    .matches = is_plain_hdf5, .read = read_plain_hdf5, .has_named_arrays = true};

}  // namespace latent::formats
